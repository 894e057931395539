"""Labelled data sets, and how a rule set does on them."""

from abc import ABC, abstractmethod
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ops.batch.matching import read_mentions, read_objects
from ops.files.reader import Rejections, read_rows
from processors.matching.batch import Batch, with_statistics
from processors.matching.catalog import admits
from processors.matching.clustering.grouping import ordered
from processors.matching.evaluation import Labels, MatchCounts, count_links
from processors.matching.kinds.company import Companies
from processors.matching.kinds.product import Products
from processors.matching.linking.candidates import shortlist
from processors.matching.places.place import under_closest_names
from processors.matching.rules import Statistics
from processors.matching.scoring.conflicts import conflict
from processors.matching.scoring.evidence import Evidence
from processors.matching.scoring.model import Row
from processors.rules import RuleSet
from topics.errors import MolvaError
from topics.objects import Mention

Example = tuple[tuple[str, ...], Row, bool]  # the ids that it shows, its features and its label
Counts = Callable[[str], bool]
Mistake = dict[str, Any]


@dataclass
class Labelled(ABC):
    name: str
    batch: Batch

    def __post_init__(self) -> None:
        self._statistics = self.batch.count()
        self.names = {record.id: record.name for index in self.batch.indexes.values() for record in index.records}
        self.use(self.batch.rules)

    def use(self, rules: RuleSet) -> None:
        self.batch.use(with_statistics(rules, self._statistics))

    @abstractmethod
    def examples(self) -> Iterator[Example]: ...

    @abstractmethod
    def judge(self, counts: Counts = bool) -> tuple[MatchCounts, list[Mistake]]:
        """Over the cases whose first id counts: the tally, and the mistakes from the most confident down."""


@dataclass
class LabelledPairs(Labelled):
    labels: Labels

    def examples(self) -> Iterator[Example]:
        """Each pair twice, since a live system has no statistics until its first clustering run."""
        for catalog, index in self.batch.indexes.items():
            if isinstance(matcher := self.batch.matchers[catalog], Companies):
                bare = Evidence(matcher.country, Statistics())
                pairs = {pair for found in index.candidates(matcher.settings.block_cap) for pair in found}
                pairs.update(p for p in self.labels.pairs if p[0] in index.items and p[1] in index.items)
                for pair in sorted(pairs):
                    a, b = under_closest_names(index.items[pair[0]], index.items[pair[1]])
                    for evidence in (matcher.evidence(a, b), bare):
                        if (label := self.labels.of(pair)) is not None and not conflict(evidence, a, b):
                            yield pair, evidence.features(a, b), label

    def judge(self, counts: Counts = bool) -> tuple[MatchCounts, list[Mistake]]:
        tally, wrong = self.labels.mistakes(self.batch.heads(), lambda pair: counts(pair[0]))
        scores = dict.fromkeys(wrong, 0.0)
        for catalog, index in self.batch.indexes.items():
            pairs = [(a, b) for a, b in wrong if a in index.items and b in index.items]
            found = self.batch.matchers[catalog].scores([(index.items[a], index.items[b]) for a, b in pairs])
            scores.update(zip(pairs, (max(0, score) for score in found), strict=True))
        worst = sorted(wrong, key=lambda pair: (-abs(bool(self.labels.of(pair)) - scores[pair]), pair))
        return tally, [
            {"mistake": "missed" if self.labels.of(p) else "merged", "score": scores[p], "ids": p}
            | {"names": [self.names[key] for key in p]}
            for p in worst
        ]


@dataclass
class LabelledLinks(Labelled):
    mentions: dict[str, Mention]
    truth: dict[str, set[str]]

    def examples(self) -> Iterator[Example]:
        for catalog, index in self.batch.indexes.items():
            if isinstance(matcher := self.batch.matchers[catalog], Products):
                bare = Products("", matcher.rules)
                for key in (key for key, mention in self.mentions.items() if admits(mention, catalog)):
                    item = matcher.read(self.mentions[key])
                    ids = shortlist(matcher, index.find(item, matcher.settings.block_cap))
                    for reader in (matcher, bare):
                        for n, row in reader.rows(item, [index.items[found] for found in ids]).items():
                            yield (key,), row, ids[n] in self.truth[key]

    def judge(self, counts: Counts = bool) -> tuple[MatchCounts, list[Mistake]]:
        heads, links, mistakes = self.batch.heads(), [], list[Mistake]()
        for key in filter(counts, self.mentions):
            (head, score), right = self.batch.link(self.mentions[key], heads), {heads[k] for k in self.truth[key]}
            links.append((head, right))
            if head not in right and (head or right):
                other = head or min(right)
                mistakes.append(
                    {"mistake": "linked" if head else "unlinked", "score": score, "ids": [key, other]}
                    | {"names": [self.mentions[key].name, self.names[other]]}
                )
        mistakes.sort(key=lambda m: -m["score"] if m["mistake"] == "linked" else m["score"])
        return count_links(links), mistakes


def read_labelled(args: Namespace, rules: RuleSet, rejections: Rejections) -> list[Labelled]:
    """The data sets named by the flags of add_labels(). Labels give public ids."""
    if len(args.files) % 2 or not (args.files or args.clusters or args.links):
        raise MolvaError("Give OBJECTS and PAIRS, or --clusters, or --links.")
    found: list[Labelled] = []

    def rows(path: str, shape: str, *columns: str) -> Iterator[dict[str, Any]]:
        """Rows whose ids are those of the newest data set's records."""
        for line, row in read_rows(path, shape, rejections):
            if unknown := [row[c] for c in columns if row.get(c) and str(row[c]) not in found[-1].names]:
                rejections.add(path, line, f"there is no object {unknown[0]!r}")
            else:
                yield row

    def batch(path: str) -> Batch:
        return Batch(read_objects(path, rejections, args), rules)

    for objects, path in zip(args.files[::2], args.files[1::2], strict=True):
        found.append(LabelledPairs(objects, batch(objects), labels := Labels()))
        labels.pairs = {ordered(r["id_a"], r["id_b"]): r["match"] for r in rows(path, "pairs", "id_a", "id_b")}
    for objects, path in args.clusters:
        found.append(LabelledPairs(objects, batch(objects), labels := Labels()))
        table = [row for row in rows(path, "mentions", "id") if "id" in row and "cluster" in row]
        labels.clusters = {row["id"]: str(row["cluster"]) for row in table}
        labels.groups = {row["id"]: str(row["group"]) for row in table if "group" in row}
        if not table:
            raise MolvaError(f"{path} needs the columns id and cluster.")
    for objects, mentions, path in args.links:
        found.append(links := LabelledLinks(objects, batch(objects), {}, defaultdict(set)))
        for row in rows(path, "mentions", "link"):
            links.truth[row.get("id", "")].update([str(row["link"])] if row.get("link") else ())
        links.mentions = {key: m for key, m in read_mentions(mentions, rejections, args) if key in links.truth}
        if not any(links.truth[key] for key in links.mentions):
            raise MolvaError(f"{path} needs the columns id and link, with ids from {mentions}.")
    return found
