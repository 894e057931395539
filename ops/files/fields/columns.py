"""Which field each column of a file stands for."""

import re
import unicodedata
from collections.abc import Sequence

from ops.files.fields.vocabulary import VOCABULARY, fold, listed, words
from topics.errors import MolvaError

LISTS = ("phone", "url", "category", "aliases", "photos")

_REMARK = re.compile(r"\(.*\)|\[.*\]")
_SCALE = re.compile(
    r"(?:out[\W_]*of|из|/|满分|max[a-z]*|(?<!\d)[01][\W_]*(?:-|–|_|to|до)+)[\W_]*(\d{1,3})(?!\d)分?"
    r"|(\d{1,3})[\W_]*(?:üzerinden|分制)|(%)"
)
_OWN_SOURCE = frozenset(listed(VOCABULARY["words"]["own_source"]))
_NOT_OF_MENTIONS, _OSM_TAGS = words("not_of_mentions"), words("osm_tags")
_MAPPED, _EXACT, _OWN_NAME = -2, -1, 0  # the lowest rank wins a field; synonyms rank from 1


class Columns:
    """Maps column names to the fields of one shape of row, by synonyms and `--map`.

    A synonym or a mapped name with dots is also a path into a nested value, which `Paths` turns into a column.
    """

    def __init__(self, shape: str, maps: Sequence[str] = ()) -> None:
        self.shape = shape
        self.needs: list[list[str]] = VOCABULARY["shapes"][shape]["needs"]
        groups = [VOCABULARY["fields"][group] for group in VOCABULARY["shapes"][shape]["groups"]]
        synonyms = {field: listed(names) for group in groups for field, names in group.items()}
        if "object" in synonyms:
            for field, names in VOCABULARY["fields"]["object"].items():
                if fold(field) not in _NOT_OF_MENTIONS:
                    synonyms[f"object.{field}"] = [*synonyms.get(f"object.{field}", ()), field, *listed(names)]
        self.fields = list(synonyms)
        self._claims: dict[str, tuple[int, str]] = {}
        for field, names in synonyms.items():
            for rank, name in enumerate([field, *names]):
                self._claims.setdefault(fold(name), (rank, field))
        self.mapped = dict(self._mapping(text) for text in maps)
        self._claims |= {fold(column): (_MAPPED, field) for column, field in self.mapped.items()}
        self.paths = list(dict.fromkeys([*self.mapped, *(n for names in synonyms.values() for n in names if "." in n)]))

    @property
    def holds_events(self) -> bool:
        return "deleted" in self.fields

    def recognised(self, header: Sequence[str]) -> int:
        return len({field for name in header if len(name) < 100 and (field := self.field_of(name))})

    def field_of(self, name: str) -> str | None:
        """The field that a column would take if it were alone."""
        claim = self._claim(name)
        return claim[1] if claim else None

    def assign(self, header: Sequence[str]) -> list[str]:
        """A name for each column: its field, or else its own. Only the fields in LISTS may take several columns."""
        has_own_source = self.holds_events and not _OWN_SOURCE.isdisjoint(header)
        claims = sorted(
            (claim, n)
            for n, name in enumerate(header)
            if (claim := self._claim(name)) and (has_own_source or claim[0] == _MAPPED or fold(name) not in _OSM_TAGS)
        )
        claimed = {field for (_, field), _ in claims}
        winners = {"source": _EXACT} if has_own_source else {}
        names = list(header)
        for (rank, field), n in claims:
            # A loose "city" describes a review's object only if other columns name that object.
            loose = field.startswith("object.") and rank >= _OWN_NAME
            if loose and ("object" in claimed or not claimed & {"object.id", "object.name"}):
                continue
            if field == "house" and "address" not in claimed:
                continue
            joins = rank == _MAPPED or winners.get(field) != _MAPPED
            if field not in winners or (joins and self.is_list(field)) or winners[field] > rank:
                names[n] = field
                winners[field] = min(rank, winners.get(field, rank))
            elif header[n] == field:
                names[n] = f"attributes.{field}"
        return names

    def is_list(self, field: str) -> bool:
        """A review's or a page's own `url` is not."""
        return field.removeprefix("object.") in LISTS and (field != "url" or "lat" in self.fields)

    def lacking(self, names: Sequence[str]) -> str | None:
        return next((choices[0] for choices in self.needs if not any(field in names for field in choices)), None)

    def advice(self, field: str, header: Sequence[str]) -> str:
        other = ", or make ids from the rows' content with --make-ids" if field == "id" else ""
        return f"none of the columns ({quoted(header)}) is the {field}; name it with --map {field}=COLUMN{other}"

    def _claim(self, name: str) -> tuple[int, str] | None:
        claim = self._claims.get(fold(name))
        if claim and claim[0] == _MAPPED:
            return claim
        if name in self.fields:
            return _EXACT, name
        if claim or not name:
            return claim
        # As in "Rating (1-5)", "Score out of 10" and "Phone 2".
        plain = _REMARK.sub("", unicodedata.normalize("NFKC", name[:200]))
        bare = fold(plain)
        numbered = self._claims.get(bare.rstrip("0123456789"))
        scaled = self._claims.get(fold(_SCALE.sub("", plain.lower())))
        claim = (
            self._claims.get(bare)
            or (numbered if numbered and self.is_list(numbered[1]) else None)
            or (scaled if scaled and scaled[1] == "rating" else None)
        )
        return (claim[0] + 100, claim[1]) if claim and claim[0] != _MAPPED else None

    def _mapping(self, text: str) -> tuple[str, str]:
        field, _, column = (part.strip() for part in text.partition("="))
        if not (field and column):
            raise MolvaError(f"--map {text} should be FIELD=COLUMN, as in --map name=Firm")
        if field in self.fields or field.startswith("attributes."):
            return column, field
        if column in self.fields:
            return field, column
        raise MolvaError(f"--map {text}: there is no field {field!r}, only {', '.join(self.fields)} or attributes.NAME")


def scale_of(name: str) -> int | None:
    """The top of the scale that a column's name gives, as "Rating out of 10" does."""
    found = _SCALE.search(unicodedata.normalize("NFKC", name[:200]).lower())
    best = 0 if not found else 100 if found[3] else int(found[1] or found[2])
    return best if best > 2 and name.count("/") < 2 else None  # "reviews/3/rating" is a path


def quoted(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:40]) for name in names[:most]) + more
