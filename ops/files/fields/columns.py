"""Which field each column of a file stands for."""

import re
import unicodedata
from collections.abc import Sequence

from ops.files.fields.vocabulary import VOCABULARY, fold, folded
from topics.errors import MolvaError

LISTS = ("phone", "url", "category")

_REMARK = re.compile(r"\(.*\)|\[.*\]")
_MAPPED, _EXACT, _OWN_NAME = -2, -1, 0  # the lowest rank wins a field; synonyms rank from 1


class Columns:
    """Maps column names to the fields of one shape of row, by synonyms and `--map`."""

    def __init__(self, shape: str, maps: Sequence[str] = ()) -> None:
        self.shape = shape
        self.needs: list[list[str]] = VOCABULARY["shapes"][shape]["needs"]
        groups = [VOCABULARY["fields"][group] for group in VOCABULARY["shapes"][shape]["groups"]]
        synonyms = {field: folded(names) for group in groups for field, names in group.items()}
        if "object" in synonyms:
            details = {f: names for f, names in VOCABULARY["fields"]["object"].items() if f not in ("id", "name")}
            synonyms |= {f"object.{field}": [field, *folded(names)] for field, names in details.items()}
        self.fields = list(synonyms)
        self._claims: dict[str, tuple[int, str]] = {}
        for field, names in synonyms.items():
            for rank, name in enumerate([fold(field), *names]):
                self._claims.setdefault(name, (rank, field))
        self.mapped = dict(self._mapping(text) for text in maps)
        self._claims |= {fold(column): (_MAPPED, field) for column, field in self.mapped.items()}

    @property
    def holds_events(self) -> bool:
        return "deleted" in self.fields

    def recognised(self, header: Sequence[str]) -> int:
        return len({claim[1] for name in header if len(name) < 100 and (claim := self._claim(name))})

    def assign(self, header: Sequence[str]) -> list[str]:
        """A name for each column: its field, or else its own. Only the fields in LISTS may take several columns."""
        claims = sorted((claim, n) for n, name in enumerate(header) if (claim := self._claim(name)))
        claimed = {field for (_, field), _ in claims}
        winners: dict[str, int] = {}
        names = list(header)
        for (rank, field), n in claims:
            # A loose "city" describes a review's object only if other columns name that object.
            loose = field.startswith("object.") and rank >= _OWN_NAME
            if loose and ("object" in claimed or not claimed & {"object.id", "object.name"}):
                continue
            if field not in winners or (self.is_list(field) and winners[field] != _MAPPED):
                names[n] = field
                winners.setdefault(field, rank)
            elif header[n] == field:
                names[n] = f"attributes.{field}"
        return names

    def is_list(self, field: str) -> bool:
        return field.removeprefix("object.") in LISTS and ("lat" in self.fields or field.startswith("object."))

    def lacking(self, names: Sequence[str]) -> str | None:
        return next((choices[0] for choices in self.needs if not any(field in names for field in choices)), None)

    def advice(self, field: str, header: Sequence[str]) -> str:
        listed = ", ".join(repr(name[:40]) for name in header[:20] if name)
        other = ", or make ids from the rows' content with --make-ids" if field == "id" else ""
        return f"none of the columns ({listed}) is the {field}; name it with --map {field}=COLUMN{other}"

    def _claim(self, name: str) -> tuple[int, str] | None:
        claim = self._claims.get(fold(name))
        if claim and claim[0] == _MAPPED:
            return claim
        if name in self.fields:
            return _EXACT, name
        if claim or not name:
            return claim
        # As in "Rating (1-5)" and "Phone 2".
        bare = fold(_REMARK.sub("", unicodedata.normalize("NFKC", name)))
        numbered = self._claims.get(bare.rstrip("0123456789"))
        claim = self._claims.get(bare) or (numbered if numbered and self.is_list(numbered[1]) else None)
        return (claim[0] + 100, claim[1]) if claim and claim[0] != _MAPPED else None

    def _mapping(self, text: str) -> tuple[str, str]:
        field, _, column = (part.strip() for part in text.partition("="))
        if not (field and column):
            raise MolvaError(f"--map {text} should be FIELD=COLUMN, as in --map name=Firm")
        return (field, column) if field not in self.fields and column in self.fields else (column, field)
