"""Learn sentiment from rated reviews, and write a rule set.

Above three stars of five counts as praise and below three as a complaint. Reviews in English, Russian, Turkish and
Chinese correct the built-in model. Those in another language add that language, or correct its model in --rules.

examples:
  molva train sentiment reviews.ndjson --out sentiment.rules
  molva analyze new.ndjson --rules sentiment.rules
"""

import sys
from argparse import ArgumentParser, Namespace

from ops.training._texts import add_arguments, encoded, write_section

MIN_OF_EACH = 5
_ENOUGH_OF_EACH, _LEAST_SHARE = 50, 0.1
"""A language with fewer, in a small share of the file, is of strays and of texts whose language was misjudged."""


def configure(parser: ArgumentParser) -> None:
    add_arguments(parser)


def run(args: Namespace) -> int:
    from collections import defaultdict

    from ops.batch.records import read_newest, read_rules
    from ops.files.reader import Rejections
    from processors.classifier.training import blank
    from processors.records.analysis import languages_of
    from processors.sentiment.rules import BUILT_IN, SentimentRules
    from processors.sentiment.training import fit_sentiment
    from topics.errors import MolvaError
    from topics.reviews import Review

    rules, rejections = read_rules(args.rules), Rejections()
    rated: dict[str, set[tuple[str, bool]]] = defaultdict(set)  # by language; the built-in four under no code
    for change in read_newest(args.file, "reviews", rejections, args):
        if isinstance(review := change.record, Review) and review.stars not in (None, 3) and review.full_text.strip():
            code = languages_of(review)[1] or ""
            rated["" if code in BUILT_IN else code].add((review.full_text, review.stars > 3))

    current, everything = rules.get(SentimentRules), sum(map(len, rated.values()))
    models, report = {}, []
    for code, texts in sorted(rated.items(), key=lambda row: (-len(row[1]), row[0])):
        good = sum(positive for _, positive in texts)
        least = MIN_OF_EACH if len(texts) >= _LEAST_SHARE * everything else _ENOUGH_OF_EACH
        counted = f"{good} positive and {len(texts) - good} negative texts in {code or ', '.join(BUILT_IN)}"
        if min(good, len(texts) - good) < least:
            report.append(f"Left out {counted}: it takes {least} of each.")
            continue
        known = None if args.from_scratch else current.language(code or None)
        models[code] = encoded(fit_sentiment(sorted(texts), known or current.with_model(code, blank())))
        report.append(f"Learnt from {counted}.")
    if not models:
        raise MolvaError(f"{args.file} has too few rated texts. {' '.join(report[:3])}".strip())

    changes: dict[str, object] = {"weights": models.pop("")} if "" in models else {}
    if models:
        changes["languages"] = rules.sections.get("sentiment", {}).get("languages", {}) | models
    print(*report, sep="\n", file=sys.stderr)
    write_section(args.out, rules, "sentiment", changes)
    return rejections.status
