"""The word lists of extraction, from vocabulary.toml."""

import tomllib
from importlib.resources import files
from typing import Any

VOCABULARY: dict[str, Any] = tomllib.loads((files("processors.extraction") / "vocabulary.toml").read_text("utf-8"))


def words(section: str, name: str) -> frozenset[str]:
    return frozenset(VOCABULARY[section][name].split())
