"""Products: a name in which model numbers and sizes matter most."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from rapidfuzz.distance import Indel, Prefix

from processors.matching.features import PRODUCT
from processors.matching.goods import Product, read_product
from processors.matching.matcher import CONFLICT, Comparison, Matcher
from processors.matching.rules import MatchingRules, ModelRules, Statistics
from processors.matching.scoring.model import Scorer, bundled_model
from processors.matching.scoring.statistics import frequent_words, word_weights
from topics.objects import Mention

_RARE = 4000
_GLUED = 13  # a longer word may be several run together
_LEADS = [list(PRODUCT).index(name.removesuffix("_lead")) for name in PRODUCT if name.endswith("_lead")]


class Products(Matcher[Product]):
    scheme = "product"
    shortlist = 40
    settings: ModelRules

    def __init__(self, catalog: str, rules: MatchingRules) -> None:
        super().__init__(catalog, rules)
        self.settings = rules.product
        statistics = rules.statistics.get(catalog, Statistics())
        self._weights = word_weights(statistics.words, statistics.distinct, _RARE)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer.shared(self.settings.model or bundled_model("product"), PRODUCT)

    def read(self, record: Mention) -> Product:
        return read_product(record)

    def pair_keys(self, item: Product) -> list[str]:
        names = [f"name {name}" for name in (item.name, *item.aliases)]
        return [*names, *([f"barcode {item.barcode}"] if item.barcode else [])]

    def link_keys(self, item: Product) -> list[str]:
        words = item.words[:24]
        keys = [f"word {word[:7]}" for word in (*words, *item.other_words[:12]) if len(word) > 1]
        keys += [f"word {word[n : n + 7]}" for word in words if len(word) > _GLUED for n in range(len(word) - 6)]
        keys += [f"words {a[:5]} {b[:5]}" for a, b in pairwise(words)]
        keys += [f"code {part}" for code in item.codes for part in (code, code[:5], code[-5:])]
        # The ends of a name find it even where its words are run together.
        return [*keys, f"start {item.name[:12]}", f"end {item.name[-8:]}"]

    def copy_key(self, item: Product) -> str:
        sizes = sorted((measure, sorted(amounts)) for measure, amounts in item.sizes.items())
        return item.barcode or repr([item.name, sizes, sorted(item.codes)])

    def compare(self, a: Product, b: Product) -> Comparison:
        if a.barcode and a.barcode == b.barcode:
            return Comparison(1, self.threshold, note="the barcodes are equal")
        if reason := conflict(a, b):
            return Comparison(0, self.threshold, reason)
        codes_a, codes_b = set(a.codes), set(b.codes)
        named_alike = not {a.name, *a.aliases}.isdisjoint((b.name, *b.aliases))
        if named_alike and a.sizes == b.sizes and (codes_a <= codes_b or codes_b <= codes_a):
            return Comparison(0.95, self.threshold, note="names, sizes and model numbers are equal")
        return Comparison(0, self.threshold, note="products are one only if their barcodes or names are equal")

    def fits(self, mention: Product, candidates: Sequence[Product], crowded: bool) -> list[float]:
        found, rows = [CONFLICT] * len(candidates), self.rows(mention, candidates)
        for n, score in zip(rows, self._scorer.scores(list(rows.values())), strict=True):
            found[n] = score
        # The model is trained on names that differ, so a single exact match overrides it.
        exact = [self.compare(mention, record).score for record in candidates]
        if (best := max(exact, default=0)) and exact.count(best) == 1:
            return [max(best, score) if sure == best else score / 2 for sure, score in zip(exact, found, strict=True)]
        return found

    def rows(self, mention: Product, candidates: Sequence[Product]) -> dict[int, list[float]]:
        """The features of the candidates that are not ruled out, by position."""
        ngrams = _ngrams(mention.name)
        rows = {n: self._row(mention, ngrams, c) for n, c in enumerate(candidates) if not conflict(mention, c)}
        # A candidate's lead is measured over distinct rows, so its own copies do not shrink it.
        distinct = {tuple(row) for row in rows.values()}
        for column in _LEADS:
            first, second, *_ = *sorted((row[column] for row in distinct), reverse=True), 0, 0
            for row in rows.values():
                row.append(row[column] - (second if row[column] == first else first))
        return rows

    def _row(self, mention: Product, ngrams: set[str], record: Product) -> list[float]:
        dice = _dice(ngrams, record.name)
        covered, extra = self._cover(mention.words, record)
        record_covered, record_extra = self._cover(record.words, mention)
        line_covered, line_missing = self._cover(mention.line, record)
        line_mentioned, line_unmentioned = self._cover(record.line, mention)
        found = [code for code in mention.codes if code in record.text]
        stated = [code for code in record.codes if code in mention.text]
        colours = bool(mention.colours and record.colours)
        return [
            dice,
            sum(ngram in record.text for ngram in ngrams) / len(ngrams),
            max([dice, *(_dice(ngrams, label) for label in record.labels)]),
            covered,
            record_covered,
            (2 * covered + record_covered + dice) / 4,
            extra,
            record_extra,
            any(word[:5] in record.text for word in mention.words[:1]),
            (line_covered + line_mentioned) / 2,
            line_missing,
            line_unmentioned,
            self._cover(mention.other_words[:30], record)[0],
            max((min(10, len(c)) / (10 if c in found and c in stated else 14) for c in found + stated), default=0),
            max((_closeness(ours, code) for ours in mention.codes for code in record.codes), default=0),
            1 - len(found) / len(mention.codes) if mention.codes else 0,
            1 - len(stated) / len(record.codes) if record.codes else 0,
            bool(mention.stated),
            any(code in record.stated for code in mention.stated),
            bool(mention.stated) and not any(code in found for code in mention.stated),
            bool(mention.stated and record.stated) and not any(code in mention.text for code in record.stated),
            min(3, sum(n not in record.all_numbers for n in mention.numbers)) / 3,
            min(3, sum(n not in mention.all_numbers for n in record.numbers)) / 3,
            any(measure in record.sizes for measure in mention.sizes),
            mention.sizes.keys() != record.sizes.keys(),
            bool(mention.colours) != bool(record.colours),
            colours and mention.colours == record.colours,
            colours and mention.colours.isdisjoint(record.colours),
        ]

    def _cover(self, words: tuple[str, ...], other: Product) -> tuple[float, float]:
        """The share of some words' weight that another product's text holds, and the weight that it lacks."""
        found = left = 0.0
        for word in words:
            weight = self._weights.get(word, 1)
            if len(word) > _GLUED and word not in other.words:
                ngrams = _ngrams(word)
                held = (sum(ngram in other.text for ngram in ngrams) / len(ngrams)) ** 2
            else:
                held = word in other.words or (word[:6] in other.text if len(word) > 3 else word in other.other_words)
            found, left = found + weight * held, left + weight * (1 - held)
        return found / (found + left) if words else 0, min(4, left) / 4

    def count(self, items: Sequence[Product]) -> Statistics:
        return Statistics(*frequent_words((item.words for item in items), _RARE))


def conflict(a: Product, b: Product) -> str | None:
    if a.barcode and b.barcode:
        return None if a.barcode == b.barcode else "the barcodes differ"
    if any(measure in b.sizes and sizes.isdisjoint(b.sizes[measure]) for measure, sizes in a.sizes.items()):
        return "the sizes differ"
    if any(len(code) > 5 and code in b.codes for code in a.codes):
        return None
    if any(model in pairwise(other.words) for own, other in ((a, b), (b, a)) for model in own.plus - other.plus):
        return "one is the plus model"
    if a.years and b.years and a.years.isdisjoint(b.years):
        return "the years differ"
    if a.numbers and b.numbers and a.all_numbers.isdisjoint(b.all_numbers):
        return "the model numbers differ"
    ours, theirs = _numbered(a, b), _numbered(b, a)
    return "the model numbers differ" if ours and not ours.isdisjoint(theirs) else None


def _numbered(own: Product, other: Product) -> set[str]:
    """The words that are followed by a number which the other product has nowhere."""
    pairs = pairwise(own.words)
    return {word for word, n in pairs if n.isdigit() and n.lstrip("0") not in other.all_numbers and word.isalpha()}


def _closeness(a: str, b: str) -> float:
    longest = max(len(a), len(b))
    return (Indel.normalized_similarity(a, b) + Prefix.similarity(a, b) / longest) / 2 * min(1, longest / 7)


def _dice(ngrams: set[str], name: str) -> float:
    theirs = _ngrams(name)
    return 2 * len(ngrams & theirs) / (len(ngrams) + len(theirs))


def _ngrams(name: str) -> set[str]:
    return {name[n : n + 3] for n in range(max(1, len(name) - 2))}


MATCHER = Products
