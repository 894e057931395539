"""Linking mentions to clusters, and again whenever the catalog changes under them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from processors.matching.blocks import Blocks, size
from processors.matching.catalog import admits
from processors.matching.clusters import Clusters, id_key
from processors.matching.index import keys_of
from processors.matching.linking import claimed_heads, make_offer
from processors.table import Tables
from topics.identity import Candidate, Offer
from topics.objects import Mention
from topics.packing import digest, pack, unpack
from topics.parts import Part
from topics.reviews import ReviewFields


def mention_of(review: ReviewFields) -> Mention | None:
    return review.object and replace(review.object, kind=review.object.kind or (review.kind or "").lower() or None)


def mention_name(body: bytes) -> str:
    return f"{digest(body):016x}"


def choose_object(answers: Sequence[bytes]) -> str | None:
    """The one head that the partitions offer. With two the review stays unlinked: a wrong link is worse than none."""
    heads = {head for body in answers for head in unpack(body, list[str])}
    return heads.pop() if len(heads) == 1 else None


class Waiting(msgspec.Struct, array_like=True):
    """One distinct mention, however many reviews make it."""

    mention: Mention
    keys: list[int]
    reviews: int = 0
    offers: list[Offer] = []


class Mentions:
    def __init__(self, tables: Tables, clusters: Clusters, partition: int) -> None:
        self._clusters, self._index, self._partition = clusters, clusters.index, partition
        self.waiting = tables.records("mentions", Waiting)
        self._by_key = Blocks(tables, "waiting")
        self._names = tables.records("reviews", str)
        self._stamps = tables.records("askers", int)  # by mention and review

    def under(self, keys: Iterable[int]) -> set[str]:
        keys = list(keys)
        rows = zip(keys, self._by_key.rows(keys), strict=True)
        return {name for key, row in rows if row for name in self._by_key.members(key, "", row[""])}

    def refile(self, changes: Iterable[tuple[str, Waiting | None, Waiting | None]]) -> None:
        """Bring the index of keys in line with mentions that have come or gone."""
        for name, old, new in changes:
            for row, present in ((old, False), (new, True)):
                self._by_key.edit(row.keys if row else (), "", name, present=present)
        self._by_key.flush()

    def update(self, parts: Sequence[Part], stale: set[str]) -> tuple[list[Part], dict[str, list[Offer]]]:
        """Take in reviews' mentions and look again at stale ones. Returns the answers, and the changed offers."""
        asked = {part.id: part for part in parts}
        rows, steps = self._register(asked)
        names = sorted({*rows, *steps, *stale})
        changed, filed, relinked = {}, [], []
        for name, old in zip(names, self.waiting.get_many(names), strict=True):
            row = rows[name] = replace(old) if old else rows[name]
            row.reviews += steps.get(name, 0)
            if row.reviews and not old:
                row.keys = self._keys(row.mention)
            if not row.reviews or not old or name in stale:
                row.offers = self._offers(row.mention) if row.reviews else []
            new = row if row.reviews else None
            if new != old:
                self.waiting.put(name, new)
            if bool(new) != bool(old):
                filed.append((name, old, new))
            if row.offers != (old.offers if old else []):
                changed[name] = row.offers
            if old and new and claimed_heads(new.offers) != claimed_heads(old.offers):
                relinked.append(name)
        self.refile(filed)
        due = [*asked.values(), *(part for name in relinked for part in self._askers(name) if part.id not in asked)]
        heads = {name: claimed_heads(row.offers) for name, row in rows.items()}
        names_due = self._names.get_many(part.id for part in due)
        answers = [p.answer(self._partition, heads.get(name or "")) for p, name in zip(due, names_due, strict=True)]
        return answers, changed

    def _register(self, asked: dict[str, Part]) -> tuple[dict[str, Waiting], dict[str, int]]:
        """The mentions that these reviews make, and by how many reviews each mention's count changes."""
        rows, steps = dict[str, Waiting](), dict[str, int]()
        for (review, part), before in zip(asked.items(), self._names.get_many(asked), strict=True):
            if before:
                steps[before] = steps.get(before, 0) - 1
                self._stamps.put(before + review, None)
            name = mention_name(part.body) if part.body else None
            if name and part.body:
                if name not in rows:
                    rows[name] = Waiting(unpack(part.body, Mention), [])
                steps[name] = steps.get(name, 0) + 1
                self._stamps.put(name + review, part.stamp)
            self._names.put(review, name)
        return rows, steps

    def _askers(self, name: str) -> Iterator[Part]:
        for key, stamp in self._stamps.scan(name):
            yield Part("review", key[len(name) :], "mention", self._partition, stamp, pack(name))

    def _keys(self, mention: Mention) -> list[int]:
        if mention.id:
            return [id_key(mention.id)]
        readers = self._index.matchers.readers(mention)
        return sorted({key for reader in readers for key in keys_of(reader, reader.read(mention)).values()})

    def _offers(self, mention: Mention) -> list[Offer]:
        """One per catalog, each from that catalog alone, so that it does not matter which share a partition."""
        if mention.id:
            head = self._clusters.heads.get(mention.id)
            return [Offer("id", "sure", [Candidate(head, 1)])] if head else []
        offers, blocks = [], self._index.blocks
        for reader in self._index.matchers.readers(mention):
            item = reader.read(mention)
            keys = keys_of(reader, item)
            rows = dict(zip(keys, blocks.rows(list(keys.values())), strict=True))
            for catalog in {catalog for row in rows.values() for catalog in row if admits(mention, catalog)}:
                matcher = self._index.matchers[catalog]
                cap, own = matcher.settings.block_cap, ((key, row.get(catalog, [])) for key, row in rows.items())
                found = {key: blocks.members(keys[key], catalog, b) if size(b) <= cap else None for key, b in own}
                if offer := make_offer(matcher, item, found, self._load):
                    offers.append(offer)
        return sorted(offers, key=lambda offer: offer.catalog)

    def _load(self, ids: Sequence[str]) -> list[tuple[Any, str]]:
        held, heads = self._index.load(ids), self._clusters.heads.get_many(ids)
        return [(held[key].item, head or key) for key, head in zip(ids, heads, strict=True)]
