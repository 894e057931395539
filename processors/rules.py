"""Rule sets: all thresholds, weights and statistics that results depend on.

Each section has a type, and defaults in the `rules.toml` beside that type. A rule set holds only what it changes.
"""

import pkgutil
import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, TypeVar

import msgspec
import orjson

from topics.errors import Refused
from topics.packing import digest, pack

R = TypeVar("R", bound=msgspec.Struct)

_BUILT_IN = {
    "duplicates": "processors.duplicates.rules:DuplicateRules",
    "matching": "processors.matching.rules:MatchingRules",
    "quality": "processors.quality.rules:QualityRules",
    "rank": "processors.rank.rules:RankRules",
    "sentiment": "processors.sentiment.rules:SentimentRules",
    "sources": "processors.sources.rules:SourceRules",
}
"""Each section's stored name, and its type. The types are imported on demand, since some load Numba."""


class RuleSet:
    """Immutable, and named by its content."""

    def __init__(self, sections: dict[str, Any] | None = None) -> None:
        self.sections = sections or {}
        self._typed: dict[type, Any] = {}

    @cached_property
    def name(self) -> str:
        return f"{digest(pack(self.sections)):016x}" if self.sections else "default"

    def get(self, model: type[R]) -> R:
        """The section that has this type: its defaults with this set's changes."""
        if model not in self._typed:
            subject = _section_of(model)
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
            self.get(pkgutil.resolve_name(_section_types()[subject]))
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


def subjects() -> list[str]:
    """The names of all sections."""
    return sorted(_section_types())


@cache
def _section_types() -> dict[str, str]:
    """The built-in sections, and the drop-in ones: any other folder with `rules.toml`, and `Rules` in `rules.py`."""
    listed = {path.partition(":")[0] for path in _BUILT_IN.values()}
    found = {
        f.name: f"processors.{f.name}.rules" for f in files("processors").iterdir() if (f / "rules.toml").is_file()
    }
    return {name: f"{module}:Rules" for name, module in found.items() if module not in listed} | _BUILT_IN


def _section_of(model: type) -> str:
    return {path: name for name, path in _section_types().items()}[f"{model.__module__}:{model.__name__}"]


@cache
def _defaults(subject: str) -> dict[str, Any]:
    package = _section_types()[subject].rpartition(".")[0]
    return tomllib.loads((files(package) / "rules.toml").read_text("utf-8"))


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
