"""From labelled data sets to a rule set, and its cross-validated figures."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np

from ops.training._fitting import best_threshold, fit
from ops.training._labelled import Labelled, LabelledLinks
from processors.matching.evaluation import MatchCounts
from processors.matching.features import COMPANY, PRODUCT
from processors.matching.scoring.model import Scorer
from processors.rules import RuleSet
from topics.errors import MolvaError
from topics.packing import digest


class Training:
    """Pairs teach the model of companies, and links that of products."""

    def __init__(self, sets: Sequence[Labelled], base: RuleSet, method: str | None) -> None:
        self._sets, self._base, self._method = sets, base, method
        linked = {isinstance(one, LabelledLinks) for one in sets}
        if len(linked) > 1:
            raise MolvaError("Train on pairs and on links in separate runs; --rules carries one result into the next.")
        self._kind, self._features = ("product", PRODUCT) if linked.pop() else ("company", COMPANY)
        found = [list(one.examples()) for one in sets]
        self._ids = [ids for examples in found for ids, _, _ in examples]
        self._rows = np.array([row for examples in found for _, row, _ in examples], dtype=float)
        self._labels = np.array([label for examples in found for _, _, label in examples], dtype=bool)
        # A data set counts for little more by being large, so that one with large clusters does not drown the rest.
        shares = [max(1, sum(label for _, _, label in examples)) ** -0.8 for examples in found]
        self._weights = np.repeat(shares, [len(examples) for examples in found])
        self._weights /= self._weights.mean() if len(self._weights) else 1

    def rules(self, keep: Callable[[str], bool] = bool, *, thresholds: bool = True) -> RuleSet:
        """Fitted to the examples all of whose ids are kept."""
        kept = np.array([all(map(keep, ids)) for ids in self._ids], dtype=bool)
        rows, labels, weights = self._rows[kept], self._labels[kept], self._weights[kept]
        if labels.all() or not labels.any():
            what = "pairs of companies" if self._kind == "company" else "products (--kind product)"
            raise MolvaError(f"Training needs both matching and distinct {what} that no fixed rule keeps apart.")
        model = fit(self._method, self._features, rows, labels, weights)
        learnt: dict[str, Any] = {"model": msgspec.to_builtins(model)}
        if thresholds:
            found = best_threshold(np.array(Scorer(model, self._features).scores(rows.tolist())), labels, weights)
            # A wrong link is worse than none.
            learnt |= {"threshold": found} if self._kind == "company" else {"link_threshold": max(0.5, found)}
        section = self._base.sections.get("matching", {})
        changed = {self._kind: section.get(self._kind, {}) | learnt}
        return RuleSet(self._base.sections | {"matching": section | changed}).checked()

    def cross_validate(self, folds: int, *, thresholds: bool = True) -> list[MatchCounts]:
        """Each case is judged by a model that saw no example with its first record or mention."""
        tallies = [MatchCounts() for _ in self._sets]
        for fold in range(folds):

            def held_out(key: str, fold: int = fold) -> bool:
                return digest(key.encode()) % folds == fold

            rules = self.rules(lambda key: not held_out(key), thresholds=thresholds)
            for n, one in enumerate(self._sets):
                one.use(rules)
                tallies[n] += one.judge(held_out)[0]
        return tallies
