"""Refusing a request that the index rules do not support."""

from sinks.search.errors import BadParameter
from sinks.search.results import Request
from sinks.search.rules import IndexRules


def check_place(rules: IndexRules, request: Request) -> None:
    schemas = rules.schemas
    if request.near and not (schemas[request.type].placed or (request.type == "review" and schemas["object"].placed)):
        raise BadParameter("near", f"a {request.type} has no lat and lon in the index")
    if request.radius_km and not request.near:
        raise BadParameter("radius_km", "needs near")


def checked_sort(rules: IndexRules, request: Request, scored: bool) -> str:
    """Check a search's parameters, and return its sort order."""
    schema = rules.schemas[request.type]
    for name in request.facets:
        related = [field for field in schema.related if field in rules.schemas["object"].facets]
        if name not in (known := schema.facets + ["object_id", *related] * (request.type == "review")):
            raise BadParameter("facets", f"there is no facet {name[:40]!r}; there are {', '.join(known)}")
    check_place(rules, request)
    if request.sort == "distance" and not request.near:
        raise BadParameter("sort", "distance needs near")
    if not request.sort:
        first_sortable = next((f"-{name}" for name in schema.named("sort")), "score")
        return "score" if scored else "distance" if request.near else first_sortable
    if request.sort not in ("score", "distance") and request.sort.removeprefix("-") not in schema.named("sort"):
        known = ["score", "distance", *schema.named("sort")]
        raise BadParameter("sort", f"cannot sort by {request.sort[:40]!r}; there are {', '.join(known)}")
    return request.sort
