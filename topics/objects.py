"""Objects: the companies, products and cars that reviews describe."""

import re
from typing import Any

import msgspec

from topics.validation.fields import MAX_PUBLIC_ID, build, identifier, invalid, present, public_id

_LISTS = ("url", "category")
_PHONE = re.compile(r"(?:\D*\d){5}").match
_FLOAT_PHONE = re.compile(r"(\+?\d{7,})[.,]0").fullmatch
_SCIENTIFIC = re.compile(r"(\d)[.,](\d+)[eE]\+?(\d\d?)").fullmatch
_ALIAS_SEPARATOR = re.compile(r"[|;]")
_WARNINGS = 5

_YES = dict.fromkeys(("true", "1", "1.0", "yes", "y"), True) | dict.fromkeys(("false", "0", "0.0", "no", "n"), False)
_STATUSES = {"closed_permanently": True, "permanently_closed": True, "closed": True}
_STATUSES |= dict.fromkeys(("operational", "open", "closed_temporarily", "temporarily_closed"), False)
_CLOSED_IF = {
    **dict.fromkeys(("closed", "is_closed", "permanently_closed", "permanentlyClosed"), _YES),
    **dict.fromkeys(("business_status", "businessStatus", "operating_status"), _STATUSES),
    "is_open": {word: not yes for word, yes in _YES.items()},
}
"""The fields in which feeds say that a company has closed for good, and what their values mean."""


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


def aliases_of(record: Mention) -> list[str]:
    """A record's other names, whether it gives them as a field or among its attributes."""
    if isinstance(record, Object | Cluster) and record.aliases:
        return record.aliases
    return _names(record.attributes.get("aliases")) or [] if record.attributes else []


def closure_of(record: Object) -> bool | None:
    """Whether a record says that its object has closed. None if it does not say."""
    if record.closed is not None or _CLOSED_IF.keys().isdisjoint(record.attributes):
        return record.closed
    said = (values.get(str(record.attributes.get(name)).strip().lower()) for name, values in _CLOSED_IF.items())
    return next((closed for closed in said if closed is not None), None)


def phone_text(phone: str | float) -> str:
    """A phone as text, even if a spreadsheet has made a float of it. It is empty if that has lost digits."""
    text = str(phone)
    if found := _SCIENTIFIC(text):
        return found[1] + found[2] if len(found[2]) == int(found[3]) else ""
    return found[1] if (found := _FLOAT_PHONE(text)) else text


def read_object(event: dict[str, Any]) -> Object:
    if not str(event.get("name", "")).strip():
        raise invalid("name", "is required")
    fields, warnings = _tidy(event)
    fields["id"] = public_id(event)
    own: dict[str, Any] = {name: fields.pop(name) for name in ("warnings", "aliases", "closed") if name in fields}
    record = build(Object, fields)
    record.warnings = warnings[:_WARNINGS]
    if own:
        if (aliases := _names(own.get("aliases"))) is not None:
            record.aliases = aliases
            del own["aliases"]
        if (closed := _YES.get(str(own.get("closed")).strip().lower())) is not None:
            record.closed = closed
            del own["closed"]
        record.attributes |= own  # a producer may mean something else by these names, as in "closed": "Mondays"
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
            if type(phone) in (str, int, float) and _PHONE(text := phone_text(phone)):
                tidy["phone"].append(text)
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


def _names(value: object) -> list[str] | None:
    """None for a value that is neither a list of names nor a text with | or ; between them."""
    listed = _ALIAS_SEPARATOR.split(value) if isinstance(value, str) else value if type(value) is list else [value]
    if not all(type(name) in (str, int) for name in listed):
        return None
    return [name for given in listed if (name := str(given).strip())]


def _degrees(value: Any, limit: int) -> float | None:
    try:
        degrees = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return degrees if abs(degrees) <= limit and not isinstance(value, bool) else None
