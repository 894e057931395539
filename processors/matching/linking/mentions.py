"""Linking mentions to clusters, and again whenever the catalog changes under them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from processors.matching.blocking.blocks import Block, Blocks, hashed, size
from processors.matching.blocking.index import DELETED, FORMER, keys_of
from processors.matching.catalog import admits, catalogs_of_mention
from processors.matching.clustering.clusters import Clusters
from processors.matching.linking.candidates import Found, claimed_heads, rank_candidates, shortlist
from processors.matching.matcher import Matcher
from processors.state.table import Tables
from topics.internal.identity import LinkCandidates
from topics.internal.requests import Link, Request
from topics.objects import Mention
from topics.packing import digest, pack, unpack
from topics.reviews import ReviewFields

_INLINE = 32  # these blocks are added to far more often than they are read
_CLAIMS_PER_HELD = 3  # a mention's claims take a tenth of a record's memory

_Rows = dict[str, dict[str, Block]]  # by key, and by catalog and side


def mention_of(review: ReviewFields) -> Mention | None:
    return review.object and replace(review.object, kind=review.object.kind or (review.kind or "").lower() or None)


def mention_name(body: bytes) -> str:
    return f"{digest(body):016x}"


def name_of_mention(review: ReviewFields) -> str:
    """It is the same for all reviews that say the same of their object."""
    return mention_name(pack(mention_of(review)))


def named_ids(review: ReviewFields) -> tuple[str, ...]:
    """What a review's `object.id` may mean, the likelier first: a public id, or an id within the review's source."""
    if not (review.object and (given := review.object.id)):
        return ()
    return (
        (given, f"{review.source}:{given}") if review.source and not given.startswith(f"{review.source}:") else (given,)
    )


class Waiting(msgspec.Struct, array_like=True):
    """One distinct mention, however many reviews make it."""

    mention: Mention
    keys: list[int]
    candidates: list[LinkCandidates]
    sort: tuple[str, ...] = ()  # of the cluster that it is linked to


class _Candidates(msgspec.Struct, array_like=True, gc=False):
    """A Waiting, read no further than a repeated mention needs."""

    mention: msgspec.Raw
    keys: msgspec.Raw
    candidates: list[LinkCandidates]
    sort: tuple[str, ...] = ()


class Asking(msgspec.Struct, array_like=True, gc=False):
    """What one review asks."""

    name: str  # of its mention
    correlation: int


class Claim(NamedTuple):
    """The heads that have a claim to a review's mention."""

    review: str
    correlation: int
    link: Link


class Mentions:
    def __init__(self, tables: Tables, clusters: Clusters) -> None:
        self._clusters, self._index = clusters, clusters.index
        self.waiting = tables.records("mentions", Waiting)
        self.catalogs = tables.records("catalogs", tuple[int, bool])  # a digest of its rules, and if a rescan is due
        self._candidates = tables.records("mentions", _Candidates)
        self._by_key = Blocks(tables, "waiting", _INLINE)
        self._asking = tables.records("reviews", Asking)
        self._askers = tables.records("askers", int, logged=False)  # the correlation ids again, by mention and review
        self._claims: dict[str, Link] = {}  # of the mentions met lately

    def under(self, keys: Iterable[int]) -> set[str]:
        keys = list(keys)
        rows = zip(keys, self._by_key.rows(keys), strict=True)
        return {name for key, row in rows if row for name in self._by_key.members(key, "", row[""])}

    def waiting_for(self, catalog: str, most: int) -> list[str] | None:
        """The mentions that wait for the first object of a catalog, or None if there are more than `most`."""
        key = _catalog_key(catalog)
        block = next(self._by_key.rows([key])).get("", [])
        return self._by_key.members(key, "", block) if size(block) <= most else None

    def refile(self, changes: Iterable[tuple[str, Waiting | None, Waiting | None]]) -> None:
        """Bring the index of keys in line with mentions that have come or gone."""
        for name, old, new in changes:
            for row, present in ((old, False), (new, True)):
                self._by_key.edit(row.keys if row else (), "", name, present=present)
        self._by_key.flush()

    def enlist(self, review: str, old: Asking | None, new: Asking | None) -> None:
        """Bring the lists of each mention's reviews in line with one review."""
        if old:
            self._askers.put(old.name + review, None)
        if new:
            self._askers.put(new.name + review, new.correlation)

    def update(
        self, requests: Sequence[Request], stale: set[str]
    ) -> tuple[list[Claim], dict[str, list[LinkCandidates]]]:
        """Take in reviews' mentions and look again at stale ones. Also returns the candidates that have changed."""
        asked, made = dict[str, Asking | None](), dict[str, bytes]()
        for request in {request.id: request for request in requests}.values():
            asked[request.id] = None
            if request.body:
                made[name := mention_name(request.body)] = request.body
                asked[request.id] = Asking(name, request.correlation)
        left = self._register(asked)
        links = self._known(made.keys() - stale)
        names = sorted({*made, *left, *stale} - links.keys())
        changed, filed, due = {}, [], [(review, asking) for review, asking in asked.items() if asking]
        for name, old in zip(names, self.waiting.get_many(names), strict=True):
            new = old
            if name in left and name not in made and not next(self._askers.scan(name), None):
                new = None
            elif not old or name in stale:
                new = self._look_for(old.mention if old else unpack(made[name], Mention))
            links[name] = _claims_in(new)
            self._claims.pop(name, None)
            if new is old or new == old:
                continue
            self.waiting.put(name, new)
            if not (old and new) or old.keys != new.keys:
                filed.append((name, old, new))
            if old and links[name] != _claims_in(old):
                due += (row for row in self._reviews_of(name) if row[0] not in asked)
            if (candidates := new.candidates if new else []) != (old.candidates if old else []):
                changed[name] = candidates
        self.refile(filed)
        return [Claim(review, asking.correlation, links[asking.name]) for review, asking in due], changed

    def _known(self, names: set[str]) -> dict[str, Link]:
        """The claims to those of the mentions that are stored."""
        if len(self._claims) > _CLAIMS_PER_HELD * self._index.capacity:
            self._claims.clear()
        claims, missing = self._claims, sorted(name for name in names if name not in self._claims)
        rows = zip(missing, self._candidates.get_many(missing), strict=True)
        claims.update((name, _claims_in(row)) for name, row in rows if row)
        return {name: claims[name] for name in names if name in claims}

    def _register(self, asked: dict[str, Asking | None]) -> set[str]:
        """Returns the mentions that these reviews made before."""
        left = set()
        for (review, new), old in zip(asked.items(), self._asking.get_many(asked), strict=True):
            self._asking.put(review, new)
            self.enlist(review, old, new)
            if old:
                left.add(old.name)
        return left

    def _reviews_of(self, name: str) -> Iterator[tuple[str, Asking]]:
        return ((key[len(name) :], Asking(name, correlation)) for key, correlation in self._askers.scan(name))

    def _look_for(self, mention: Mention) -> Waiting:
        """Each catalog ranks its candidates alone, so that it does not matter which catalogs share a partition."""
        if mention.id:  # the object's owner answers for an id
            return Waiting(mention, [], [])
        # It is not read for a catalog that has never had an object here. It waits under that catalog's name instead.
        absent = [name for name in catalogs_of_mention(mention) or () if self.catalogs.get(name) is None]
        candidates, all_keys, blocks = [], set(map(_catalog_key, absent)), self._index.blocks
        for reader in self._index.matchers.readers(mention, absent):
            item = reader.read(mention)
            keys = keys_of(reader, item)
            all_keys.update(keys.values())
            rows = dict(zip(keys, blocks.rows(list(keys.values())), strict=True))
            labels = {label for row in rows.values() for label in row}
            for catalog in {label.partition("\0")[0] for label in labels}:
                if admits(mention, catalog):
                    matcher = self._index.matchers[catalog]
                    found = self._found(matcher, catalog, keys, rows)
                    sides = (catalog + side for side in (FORMER, DELETED) if catalog + side in labels)
                    former = [one for label in sides for one in self._former(matcher, label, keys, rows)]
                    if best := rank_candidates(matcher, item, found, self._items, self._heads, former):
                        candidates.append(best)
        heads = claimed_heads(candidates)
        sort = self._clusters.sorts.get(heads[0]) if len(heads) == 1 else None
        return Waiting(mention, sorted(all_keys), sorted(candidates, key=lambda best: best.catalog), sort or ())

    def _found(self, matcher: Matcher[Any], label: str, keys: dict[str, int], rows: _Rows) -> Found:
        cap, members = matcher.settings.block_cap, self._index.blocks.members
        blocks = ((key, row.get(label, [])) for key, row in rows.items())
        return {key: members(keys[key], label, block) if size(block) <= cap else None for key, block in blocks}

    def _former(self, matcher: Matcher[Any], label: str, keys: dict[str, int], rows: _Rows) -> list[tuple[str, Any]]:
        """The former identities that a mention finds on one side of a catalog, each after the head that it leads to."""
        held = self._index.load(shortlist(matcher, self._found(matcher, label, keys, rows)))
        heads = zip(self._clusters.heads.get_many(held), held.values(), strict=True)
        return [(head, item) for head, one in heads if head for item in one.identities.former]

    def _items(self, ids: Sequence[str]) -> list[Any]:
        held = self._index.load(ids)
        return [held[key].item for key in ids]

    def _heads(self, ids: Sequence[str]) -> list[str]:
        return [head or key for key, head in zip(ids, self._clusters.heads.get_many(ids), strict=True)]


def _catalog_key(catalog: str) -> int:
    return hashed("catalog", catalog)


def _claims_in(row: Waiting | _Candidates | None) -> Link:
    return Link(tuple(claimed_heads(row.candidates)), row.sort) if row else Link()
