"""Objects: the companies, products and cars that reviews describe."""

from typing import Any

import msgspec

from topics.fields import build, identifier, invalid, present, public_id

_LISTS = ("phone", "url", "category")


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


class Cluster(Mention, kw_only=True, omit_defaults=False):
    """The records that are one real object, merged. Its id is its head's."""

    id: str
    name: str
    kind: str
    members: list[str]


def read_object(event: dict[str, Any]) -> Object:
    if not str(event.get("name", "")).strip():
        raise invalid("name", "is required")
    return build(Object, _tidy(event) | {"id": public_id(event)})


def read_mention(value: object) -> Mention:
    if not isinstance(value, dict):
        raise invalid("object", "must be an object with an id or a name")
    fields = _tidy(present(value))
    if "id" in fields:
        fields["id"] = identifier(fields["id"], "object.id")
    elif "name" not in fields:
        raise invalid("object", "needs an id or a name")
    return build(Mention, fields, "object.")


def _tidy(event: dict[str, Any]) -> dict[str, Any]:
    tidy = dict(event)
    for name in _LISTS:
        if type(value := event.get(name)) in (str, int):
            tidy[name] = [str(value)]
    if isinstance(country := event.get("country"), str):
        tidy["country"] = country.strip().upper()
    return tidy
