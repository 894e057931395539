"""Rule sets: all thresholds, weights and statistics that results depend on.

A subject with rules has `rules.toml`, its defaults, and `rules.py` with the type `Rules`. A rule set holds what it
changes in each subject's defaults.
"""

import importlib
import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, TypeVar

import msgspec
import orjson

from topics.errors import Refused
from topics.packing import digest, pack

R = TypeVar("R", bound=msgspec.Struct)


class RuleSet:
    """Immutable, and named by its content."""

    def __init__(self, sections: dict[str, Any] | None = None) -> None:
        self.sections = sections or {}
        self._typed: dict[type, Any] = {}

    @cached_property
    def name(self) -> str:
        return f"{digest(pack(self.sections)):016x}" if self.sections else "default"

    def get(self, model: type[R]) -> R:
        """One subject's rules, given its `Rules` type."""
        if model not in self._typed:
            subject = model.__module__.split(".")[1]
            try:
                self._typed[model] = msgspec.convert(_merge(_defaults(subject), self.sections.get(subject, {})), model)
            except msgspec.ValidationError as error:
                raise Refused("invalid_rules", f"{subject}: {error}".replace("`$", f"`{subject}")) from None
        rules: R = self._typed[model]
        return rules

    def checked(self) -> "RuleSet":
        """Raise Refused, naming the key at fault, unless every section is sound."""
        for subject in self.sections:
            if subject not in subjects():
                raise Refused("invalid_rules", f"{subject}: no such section; there are {', '.join(subjects())}")
            self.get(importlib.import_module(f"processors.{subject}.rules").Rules)
        return self

    def dump(self) -> bytes:
        return orjson.dumps(self.sections, option=orjson.OPT_SORT_KEYS)


def parse_rules(data: bytes) -> RuleSet:
    """A rule set from TOML, as people write it, or JSON, as training does."""
    try:
        text = data.decode("utf-8-sig")
        sections = orjson.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refused("invalid_rules", f"neither TOML nor JSON: {error}") from None
    return RuleSet(sections).checked()


@cache
def subjects() -> list[str]:
    return sorted(f.name for f in files("processors").iterdir() if f.is_dir() and (f / "rules.toml").is_file())


@cache
def _defaults(subject: str) -> dict[str, Any]:
    return tomllib.loads((files("processors") / subject / "rules.toml").read_text("utf-8"))


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
