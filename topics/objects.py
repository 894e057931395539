"""Objects: the companies, products and cars that reviews describe."""

import re
from typing import Any

import msgspec

from topics.validation.fields import MAX_PUBLIC_ID, build, identifier, invalid, present, public_id

_LISTS = ("phone", "url", "category", "aliases")
_PHONE = re.compile(r"(?:\D*\d){5}").match
_WARNINGS = 5


class Mention(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What a review says of its object: a member's public id, or a name with any other field."""

    id: str | None = None
    name: str | None = None
    kind: str | None = None
    address: str | None = None
    city: str | None = None
    region: str | None = None
    country: str | None = None
    phone: list[str] = msgspec.field(default_factory=list)
    url: list[str] = msgspec.field(default_factory=list)
    category: list[str] = msgspec.field(default_factory=list)
    lat: float | None = None
    lon: float | None = None
    attributes: dict[str, Any] = msgspec.field(default_factory=dict)


class Object(Mention, kw_only=True, tag="object", tag_field="_"):
    """One source's record of an object."""

    id: str
    name: str
    kind: str = "company"
    source: str | None = None
    updated_at: str | None = None
    aliases: list[str] = msgspec.field(default_factory=list)
    closed: bool | None = None
    warnings: list[str] = msgspec.field(default_factory=list)  # what could not be read, and was left out


class Origin(msgspec.Struct):
    """The member that a merged field came from."""

    id: str
    source: str | None


class Cluster(Mention, kw_only=True, omit_defaults=False):
    """The records that are one real object, merged. Its id is its head's."""

    id: str
    name: str
    kind: str
    members: list[str]
    aliases: list[str] = msgspec.field(default_factory=list)  # the members' other names, and their aliases
    former_names: list[str] = msgspec.field(default_factory=list)
    former_ids: list[str] = msgspec.field(default_factory=list)  # of deleted records, which lead here
    closed: bool = False
    origins: dict[str, Origin] = msgspec.field(default_factory=dict)
    warnings: list[str] = msgspec.field(default_factory=list)


def read_object(event: dict[str, Any]) -> Object:
    if not str(event.get("name", "")).strip():
        raise invalid("name", "is required")
    fields, warnings = _tidy(event)
    fields["id"] = public_id(event)
    own = fields.pop("warnings", None)
    record = build(Object, fields)
    record.warnings = warnings[:_WARNINGS]
    if own:  # a producer's field of that name is an attribute like any other
        record.attributes = build(Mention, {"attributes": record.attributes, "warnings": own}).attributes
    return record


def read_mention(value: object) -> Mention:
    if not isinstance(value, dict):
        raise invalid("object", "must be an object with an id or a name")
    fields, _ = _tidy(present(value))
    if "id" in fields:
        fields["id"] = identifier(fields["id"], "object.id", MAX_PUBLIC_ID)
    elif "name" not in fields:
        raise invalid("object", "needs an id or a name")
    return build(Mention, fields, "object.")


def _tidy(event: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    tidy, warnings = dict(event), []
    for name in _LISTS:
        if type(value := event.get(name)) in (str, int):
            tidy[name] = [str(value)]
    if "country" in event and isinstance(country := event["country"], str):
        tidy["country"] = identifier(country, "country").upper() if country.strip() else None
    if "kind" in event:
        tidy["kind"] = identifier(event["kind"], "kind").lower()
    if "phone" in tidy:
        given, tidy["phone"] = tidy["phone"], []
        for phone in given if isinstance(given, list) else [given]:
            if type(phone) in (str, int) and _PHONE(str(phone)):
                tidy["phone"].append(str(phone))
            else:
                warnings.append(f"phone: {str(phone)[:40]!r} is unreadable and was ignored")
    if "lat" in tidy or "lon" in tidy:
        lat, lon = tidy.pop("lat", None), tidy.pop("lon", None)
        point = _degrees(lat, 90), _degrees(lon, 180)
        if None in point or point == (0, 0):
            warnings.append(f"lat, lon: {str(lat)[:20]}, {str(lon)[:20]} is no place and was ignored")
        else:
            tidy["lat"], tidy["lon"] = point
    return tidy, warnings


def _degrees(value: Any, limit: int) -> float | None:
    try:
        degrees = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return degrees if abs(degrees) <= limit and not isinstance(value, bool) else None
