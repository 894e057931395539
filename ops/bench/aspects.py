"""How well aspects are found, against labelled sentences.

A file has a JSON object per line: `text`, and `aspects`, each with `start`, `end` and `polarity`. If lines have a
`split`, only those of "test" count. With no file the sentences are generated, which shows only that it works.
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ops.bench import Options
from ops.bench.harness.measure import agree
from ops.files.reader import Rejections, read_rows
from processors.classifier.features import features_of
from processors.rules import RuleSet
from processors.sentiment.opinion import opinion, polarity
from processors.sentiment.rules import SentimentRules
from processors.text.arrays import END, START, tokenize
from processors.text.words import fold
from topics.errors import MolvaError

SIZE, QUICK_SIZE = 10_000, 100


def run(options: Options) -> dict[str, Any]:
    if not options.files:
        figures = _score(_generated(options))
        agree(min(figures.values()) > 0.9, f"plain sentences give {figures}")
        return figures
    found = {}
    for name in options.files:
        rows = (row for _, row in read_rows(name, "reviews", Rejections()) if row.get("split", "test") == "test")
        try:
            found[Path(name).name] = _score(rows)
        except (KeyError, TypeError) as error:
            raise MolvaError(
                f"{name}: a line needs text, and aspects with start, end and polarity ({error})."
            ) from None
    return found


def _score(rows: Iterable[dict[str, Any]]) -> dict[str, float]:
    """A term is right if its span is exactly a labelled one. Polarity is judged on the terms that are right."""
    rules, count = RuleSet().get(SentimentRules), Counter[str]()
    language = rules.language("en")
    assert language, "the built-in languages have a model"
    for row in rows:
        text, tokens = row["text"], tokenize(row["text"])
        wanted = {(len(fold(text[: a["start"]])), len(fold(text[: a["end"]]))): a["polarity"] for a in row["aspects"]}
        count["labelled"] += len(wanted)
        for term in opinion(features_of(tokens), language).terms:
            label = wanted.get((tokens.words[START, term.first], tokens.words[END, term.past - 1]))
            count.update(found=1, right=int(label is not None), agreed=int(label == polarity(term.sentiment, rules)))
    shares = {
        "term_precision": count["right"] / max(count["found"], 1),
        "term_recall": count["right"] / max(count["labelled"], 1),
        "term_f1": 2 * count["right"] / max(count["found"] + count["labelled"], 1),
        "polarity_accuracy": count["agreed"] / max(count["right"], 1),
    }
    return {name: round(share, 3) for name, share in shares.items()}


def _generated(options: Options) -> Iterator[dict[str, Any]]:
    rng = random.Random(options.seed)
    for _ in range(options.size):
        first, second = rng.sample(["service", "food", "location", "delivery", "battery", "screen"], 2)
        opening = f"The {first} was {rng.choice(['excellent', 'amazing', 'great'])}, but the "
        spans = ((4, first, "positive"), (len(opening), second, "negative"))
        yield {
            "text": f"{opening}{second} was {rng.choice(['terrible', 'horrible', 'bad'])}.",
            "aspects": [{"start": at, "end": at + len(term), "polarity": label} for at, term, label in spans],
        }
