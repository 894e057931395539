"""The position of a geometry."""

import re
from typing import Any

import orjson

_WKB = re.compile("0[01][0-9a-fA-F]{40,}")


def position(geometry: Any) -> dict[str, float] | None:
    """A point on a geometry in GeoJSON, WKT or hexadecimal WKB, such as one inside a building's outline."""
    if type(geometry) is dict and "type" in geometry:
        match geometry:
            case {"type": "Point", "coordinates": [lon, lat, *_]}:
                return {"lat": lat, "lon": lon}
        geometry = orjson.dumps(geometry).decode()
    if type(geometry) is not str or not geometry:
        return None
    import shapely

    read = shapely.from_wkb if _WKB.fullmatch(geometry) else shapely.from_wkt
    shape = (shapely.from_geojson if geometry[0] == "{" else read)(geometry, on_invalid="ignore")
    if shape is None or shape.is_empty:
        return None
    point = shape.representative_point()
    return {"lat": round(point.y, 7), "lon": round(point.x, 7)}
