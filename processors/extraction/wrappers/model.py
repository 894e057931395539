"""The schema of a wrapper file, and its validation."""

import re
import tomllib
from typing import Annotated, Any, Literal

import msgspec

from processors.extraction.wrappers.selectors import compile_selector
from processors.urls import matches
from topics.errors import Refused
from topics.packing import pack

MAX_WRAPPER_BYTES = 64 * 1024
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")

Selectors = str | list[str]
"""Of several, the first that finds something is used."""

ReviewField = Literal[
    "id",
    "author",
    "author_id",
    "title",
    "text",
    "pros",
    "cons",
    "rating",
    "best",
    "published_at",
    "reply",
    "helpful",
    "photos",
]
ObjectField = Literal["name", "kind", "address", "city", "region", "country", "phone", "url", "category", "lat", "lon"]


class Field(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Where a value is, and its transforms in the order in which they apply."""

    select: Selectors = []
    attribute: str | None = None  # read this in place of the text
    count: bool = False  # the number of elements found, as with one element per star
    match: str | None = None  # keep this expression's first group, or all that it matches
    remove: str | None = None  # drop what this expression matches
    map: dict[str, str | float] = {}
    divide: Annotated[float, msgspec.Meta(gt=0)] | None = None
    default: str | float | None = None  # when nothing is found, or nothing is selected


class Wrapper(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    url: str | list[str]
    review: Selectors
    fields: dict[ReviewField, str | Field]
    object: dict[ObjectField, str | Field] = {}
    next: str | Field | None = None
    format: Literal["html", "json"] = "html"
    month_first: bool | None = None

    def fit(self, url: str) -> int:
        """The length of the longest pattern that the URL fits, or 0."""
        return max((len(pattern) for pattern in listed(self.url) if matches(pattern, url)), default=0)


def listed(given: str | list[str]) -> list[str]:
    return [given] if isinstance(given, str) else given


def as_field(given: str | Field) -> Field:
    return Field(given) if isinstance(given, str) else given


def parse_wrapper(data: bytes) -> dict[str, Any]:
    """The checked content of a TOML file."""
    try:
        values = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise Refused("invalid_wrapper", f"not valid TOML: {error}") from None
    read_wrapper(values)
    return values


def read_wrapper(values: dict[str, Any]) -> Wrapper:
    """Validate a wrapper, its selectors and its patterns. Raises Refused, naming the key at fault."""
    try:
        wrapper = msgspec.convert(values, Wrapper)
    except msgspec.ValidationError as error:
        raise Refused("invalid_wrapper", str(error).replace("`$.", "`")) from None
    if len(pack(values)) > MAX_WRAPPER_BYTES:
        raise Refused("invalid_wrapper", f"a wrapper has at most {MAX_WRAPPER_BYTES} bytes")
    if not wrapper.url or not all(pattern.startswith(("http", "*")) for pattern in listed(wrapper.url)):
        raise Refused("invalid_wrapper", "url: must be a pattern such as https://example.com/reviews/*")
    if not wrapper.fields.keys() & {"text", "rating"}:
        raise Refused("invalid_wrapper", "fields: needs text or rating")
    named = {"review": Field(wrapper.review), "next": wrapper.next or Field()}
    named |= {f"fields.{name}": field for name, field in wrapper.fields.items()}
    named |= {f"object.{name}": field for name, field in wrapper.object.items()}
    for name, given in named.items():
        field = as_field(given)
        try:
            for expression in filter(None, (field.match, field.remove)):
                re.compile(expression)
            for selector in listed(field.select) if wrapper.format == "html" else ():
                compile_selector(selector)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            raise Refused("invalid_wrapper", f"{name}: {error}") from None
    return wrapper
