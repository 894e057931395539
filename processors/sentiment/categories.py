"""Which aspects apply to an object, by its kind and category: a bank has no rooms."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec

from processors.text.lexicon import Lexicon
from processors.text.plain import plain_tokens


class Category(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    aspects: list[str]
    words: dict[str, str] = {}


class Categories:
    def __init__(self, kinds: dict[str, dict[str, Category]]) -> None:
        self._kinds = kinds
        self._listed = frozenset(name for own in kinds.values() for one in own.values() for name in one.aspects)
        self._lexicons = {
            kind: Lexicon({name: ",".join(one.words.values()) for name, one in own.items()}, plain_tokens)
            for kind, own in kinds.items()
        }
        self._excluded = lru_cache(maxsize=10_000)(self._exclude)

    def excluded(self, kind: str | None, category: Sequence[str], name: str | None) -> frozenset[str]:
        """The aspects that do not apply."""
        return self._excluded(kind, "\n".join(category), "" if category else name or "")

    def _exclude(self, kind: str | None, category: str, name: str) -> frozenset[str]:
        # A product's name is full of other things: a "coffee machine" is no drink.
        words = category or (name if kind == "company" else "")
        own = self._kinds.get(kind or "company", {})
        lexicon = self._lexicons.get(kind or "company")
        found = [own[lexicon.labels[n]] for n in lexicon.find(plain_tokens(words))[:, 2]] if lexicon else []
        if not found and kind:
            found = [own["other"]] if category and "other" in own else list(own.values())
        return self._listed.difference(*(one.aspects for one in found)) if found else frozenset()
