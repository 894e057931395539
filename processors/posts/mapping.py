"""A mapping: how one source's own parameters become a review."""

import tomllib
from typing import Any, Literal

import msgspec

from processors.posts.values import TYPES, convert
from topics.errors import Refused
from topics.objects import Mention
from topics.reviews import Review
from topics.validation.fields import invalid

_DEFAULT_TYPES = {
    **dict.fromkeys(("rating", "best", "helpful", "object.lat", "object.lon"), "number"),
    **dict.fromkeys(("published_at", "updated_at"), "date"),
    **dict.fromkeys(("photos", "object.phone", "object.url", "object.category"), "list"),
    "deleted": "boolean",
}
_TARGETS = {*Review.__struct_fields__, *(f"object.{name}" for name in Mention.__struct_fields__), "deleted"} - {
    "source",
    "object",
    "attributes",
    "object.attributes",
}


class Field(msgspec.Struct, forbid_unknown_fields=True):
    parameters: str | list[str] = msgspec.field(name="from", default_factory=list)  # several are joined by spaces
    type: str = ""
    required: bool = False
    default: str | int | float | bool | None = None

    @property
    def paths(self) -> list[str]:
        return [self.parameters] if isinstance(self.parameters, str) else self.parameters


class Mapping(msgspec.Struct, forbid_unknown_fields=True):
    source: str
    fields: dict[str, str | Field]
    kind: str | None = None
    topic: str | None = None
    envelope: Literal["none", "debezium"] = "none"
    redirect: str | None = None  # where a browser goes after a form post

    def __post_init__(self) -> None:
        for target, field in self.fields.items():
            if target not in _TARGETS and not target.startswith(("attributes.", "object.attributes.")):
                raise ValueError(f"fields.{target}: a review has no such field; put others under `attributes.`")
            if isinstance(field, Field) and field.type not in ("", *TYPES):
                raise ValueError(f"fields.{target}: there is no type {field.type!r}, only {', '.join(TYPES)}")
            if isinstance(field, Field) and not field.paths and field.default is None:
                raise ValueError(f"fields.{target}: needs `from` or `default`")
        if self.topic and "id" not in self.fields:
            raise ValueError("fields.id: is needed to read a topic")
        if not self.fields.keys() & {"text", "rating"}:
            raise ValueError("fields: a review needs a text or a rating")

    def event(self, given: dict[str, Any], **known: object) -> dict[str, Any]:
        """The review event. Fields that the caller knows are not looked for, and a delete needs only its id."""
        if "deleted" not in known and self.value("deleted", given):
            known["deleted"] = True
        event: dict[str, Any] = {"source": self.source, "kind": self.kind}
        for target in ("id", "updated_at") if known.get("deleted") else self.fields:
            if target not in known and (value := self.value(target, given)) is not None:
                *parents, name = target.split(".", 2 if target.startswith("object.") else 1)
                place = event
                for parent in parents:
                    place = place.setdefault(parent, {})
                place[name] = value
        if not event.get("object", {}).keys() & {"id", "name"} and not self._given_object(given):
            event.pop("object", None)  # defaults alone, such as a country, mention nothing
        return event | known

    def value(self, target: str, given: dict[str, Any]) -> Any:
        if (field := self._field(target)) is None:
            return None
        found = [(path, value) for path in field.paths if not _blank(value := _lookup(given, path))]
        if field.required and len(found) < len(field.paths):
            raise invalid(next(path for path in field.paths if path not in dict(found)), "is required")
        kind = field.type or _DEFAULT_TYPES.get(target, "text")
        if len(found) > 1:
            return convert(" ".join(convert(value, "text", path) for path, value in found), kind, found[0][0])
        if found:
            return convert(found[0][1], kind, found[0][0])
        return None if field.default is None else convert(field.default, kind, target)

    def in_own_words(self, refusal: Refused) -> Refused:
        """Reword a validation error to name the source's parameter instead of Molva's field."""
        target, _, problem = refusal.detail.partition(": ")
        field = self._field(target)
        return Refused(refusal.reason, f"{field.paths[0]}: {problem}") if field and field.paths else refusal

    def _field(self, target: str) -> Field | None:
        field = self.fields.get(target)
        return Field(field) if isinstance(field, str) else field

    def _given_object(self, given: dict[str, Any]) -> bool:
        fields = (self._field(target) for target in self.fields if target.startswith("object."))
        return any(not _blank(_lookup(given, path)) for field in fields if field for path in field.paths)


def parse_mapping(source: str, data: bytes) -> Mapping:
    try:
        return msgspec.convert({"source": source} | tomllib.loads(data.decode("utf-8-sig")), Mapping)
    except (ValueError, msgspec.ValidationError) as error:
        raise Refused("invalid_mapping", str(error).replace("`$.", "`")) from None


def _blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _lookup(given: Any, path: str) -> Any:
    """A parameter by its whole name, or else down a path with dots, in which a number indexes a list."""
    if path in given:
        return given[path]
    for step in path.split("."):
        if isinstance(given, list) and step.isdecimal() and int(step) < len(given):
            given = given[int(step)]
        elif isinstance(given, dict):
            given = given.get(step)
        else:
            return None
    return given
