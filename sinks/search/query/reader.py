"""One search's way into one index: from a plan's words to terms and their postings."""

from itertools import compress

import numpy as np

from processors.state.table import Table, Tables
from processors.text.tokens import Array, is_spelled
from sinks.search.errors import Deadline
from sinks.search.index.impacts import Impacts
from sinks.search.index.index import Index
from sinks.search.index.lists import PostingList, PostingsCache
from sinks.search.index.postings import FIELD_BITS
from sinks.search.query.kernels import count_runs
from sinks.search.query.windows import count_bits
from sinks.search.records import LISTED
from sinks.search.understanding.lookups import Lookup, lookups_of
from sinks.search.understanding.plan import Fields, Variant

_KEPT_LISTS = 64  # so that a long query does not hold every list that it reads
_NOTHING = np.zeros(0, np.int64), np.zeros(0, np.int32)
_NO_POSTINGS = PostingList(Tables().table(""), (), PostingsCache(0), 0)


class Reader:
    """It sees the documents whose state is at least `least`, and is the planner's Dictionary of them."""

    def __init__(self, index: Index, table: Table, least: int, deadline: Deadline) -> None:
        self.index, self.least, self.deadline, self._table = index, least, deadline, table
        self._lists: dict[int, PostingList] = {}
        self._lookups: dict[tuple[tuple[str, ...], str], list[Lookup]] = {}
        self._absent: set[int] = set()
        self._held: dict[tuple[Variant, Fields], bool] = {}

    def lookups(self, variant: Variant) -> list[Lookup]:
        if (found := self._lookups.get(key := (variant.words, variant.form))) is None:
            found = self._lookups[key] = lookups_of(*key, self.index.analyzer_ids)
            # Most terms of a guess, or of many analyzers, do not exist. The vocabulary tells that without a read.
            if variant.form == "words" and (found[1:] or variant.kind != "typed"):
                spelled = list(map(is_spelled, variant.words))
                stems = np.array([stem for lookup in found for stem in compress(lookup.terms, spelled)], np.int64)
                self._absent.update(stems[~self.index.vocabulary.holds(stems)].tolist())
        return found

    def postings(self, term: int) -> PostingList:
        self.deadline.check()
        if term not in self._lists:
            if term in self._absent:
                return _NO_POSTINGS
            if len(self._lists) == _KEPT_LISTS:
                del self._lists[next(iter(self._lists))]
            self._lists[term] = self.index.postings(self._table, term)
        return self._lists[term]

    def occurrences(self, terms: tuple[int, ...]) -> tuple[Array, Array]:
        """The slots that hold a term or a phrase, and how often each does. Deleted documents are among them."""
        if len(terms) == 1:
            return postings.read() if (postings := self.postings(terms[0])).postings else _NOTHING
        slots, positions = self._phrase(terms)
        found = count_runs(slots, positions)
        return slots[:found], positions[:found]

    def _phrase(self, terms: tuple[int, ...]) -> tuple[Array, Array]:
        """The slot and a position of each occurrence."""
        if not self._absent.isdisjoint(terms):
            return _NOTHING
        lists = []
        for term in terms:
            lists.append(self.postings(term))
            if not lists[-1].postings:
                return _NOTHING
        (_, rarest), *others = sorted([(postings.postings, place) for place, postings in enumerate(lists)])
        slots, positions = lists[rarest].tokens()
        for _, place in others:
            self.deadline.check()
            slots, positions = lists[place].follow(slots, positions, place - rarest)
        return slots, positions

    def impacts(self, term: int, out: Impacts) -> int:
        """Fill in a term's impacts. Returns the number of listed documents that hold it."""
        self.postings(term).impacts(out, self.index.doc_values.lengths, self.index.bounding_norms)
        return count_bits(out.bits & self.index.listed_bits)

    def has(self, variant: Variant, fields: Fields) -> bool:
        if (variant, fields) not in self._held:
            self._held[variant, fields] = any(self._has(lookup.terms, fields) for lookup in self.lookups(variant))
        return self._held[variant, fields]

    def count(self, variant: Variant, fields: Fields) -> int:
        return sum(self._count(lookup.terms, fields) for lookup in self.lookups(variant))

    def near(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        return self.index.vocabulary.near(word, edits, start=start)

    def sounding(self, word: str, edits: int, *, start: bool) -> dict[str, int]:
        return self.index.vocabulary.sounding(word, edits, start=start)

    def _visible(self, slots: Array, fields: Fields) -> Array:
        """The documents of those slots that are in the fields and may be seen, once for each slot."""
        if fields is not None:
            slots = slots[np.array([name in fields for name in self.index.schema.searched])[slots % (1 << FIELD_BITS)]]
        documents = slots >> FIELD_BITS
        seen: Array = documents[self.index.states[documents] >= self.least]
        return seen

    def _has(self, terms: tuple[int, ...], fields: Fields) -> bool:
        if len(terms) == 1 and fields is None:
            return self.postings(terms[0]).any(self.index.states, self.least)
        return self._count(terms, fields) > 0

    def _count(self, terms: tuple[int, ...], fields: Fields) -> int:
        plain = len(terms) == 1 and fields is None and self.least == LISTED
        if plain and self.postings(terms[0]).postings > self.index.size // 8:  # such a term's impacts are cached
            return self.impacts(terms[0], Impacts.empty(self.index.size))
        if not len(slots := self.occurrences(terms)[0]) or not len(documents := self._visible(slots, fields)):
            return 0
        return 1 + int(np.count_nonzero(documents[1:] != documents[:-1]))
