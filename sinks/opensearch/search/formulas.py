"""The formulas of `sinks/search/understanding/ranking.py` in Painless. The contract tests compare the two."""

from typing import NamedTuple

from processors.ratings.stars import PRIOR_STARS
from sinks.opensearch.client import Json


class Formula(NamedTuple):
    """An expression. Whatever varies is a parameter, since OpenSearch limits how often it compiles a new source."""

    source: str
    params: Json

    @property
    def script(self) -> Json:
        return {"source": self.source, "params": self.params}

    def times(self, other: "Formula") -> "Formula":
        return Formula(f"({self.source}) * ({other.source})", self.params | other.params)


SCORE = Formula("_score", {})


def _value(field: str, default: float) -> str:
    return f"(doc['{field}'].empty ? {float(default)} : doc['{field}'].value)"


def kilometres_from(point: tuple[float, float]) -> Formula:
    source = "Math.rint(doc['place'].arcDistance(params.lat, params.lon)) / 1000"
    return Formula(source, {"lat": float(point[0]), "lon": float(point[1])})


def looked_up(field: str, values: dict[int, float]) -> Formula:
    """A value for each key that a field may hold."""
    return Formula(
        f"params.values[Long.toString(doc['{field}'].value)]", {"values": {str(k): v for k, v in values.items()}}
    )


def boost(field: str, weight: float) -> Formula:
    return Formula(f"1 + {float(weight)} * Math.max({_value(field, 0)}, 0)", {})


def closeness(kilometres: Formula) -> Formula:
    return kilometres._replace(source=f"1 / Math.sqrt(1 + {kilometres.source})")


def rating_factor() -> Formula:
    return Formula(f"Math.pow(2, ({_value('rated_score', PRIOR_STARS)} - {float(PRIOR_STARS)}) / 2)", {})


def local_score(kilometres: Formula) -> Formula:
    return kilometres._replace(source=f"doc['rated_score'].value - Math.log(1 + {kilometres.source} / 5) / Math.log(4)")


def completion_score(as_typed: Json, whole: Json, begins: Json) -> tuple[list[Json], Formula]:
    """From the queries for those three, the queries that score them, and the formula over that score."""
    weighted = ((as_typed, 3), (whole, 1), (begins, 1))
    queries = [{"constant_score": {"filter": query, "boost": weight}} for query, weight in weighted]
    return queries, Formula("1 + _score + doc['rated_reviews'].value / (doc['rated_reviews'].value + 20)", {})
