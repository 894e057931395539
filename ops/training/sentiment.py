"""Learn sentiment from rated reviews, and write a rule set.

Above three stars of five counts as praise and below three as a complaint.

examples:
  molva train sentiment reviews.ndjson --out sentiment.rules
  molva analyze new.ndjson --rules sentiment.rules
"""

import sys
from argparse import ArgumentParser, Namespace

from ops.files.options import add_reading

MIN_OF_EACH = 5


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="REVIEWS", help="NDJSON or CSV, or - for standard input")
    parser.add_argument("--out", required=True, metavar="FILE", help="the rule set to write")
    parser.add_argument("--rules", metavar="FILE", help="a rule set to start from, whose other rules are kept")
    parser.add_argument("--from-scratch", action="store_true", help="learn from these reviews alone")
    add_reading(parser)


def run(args: Namespace) -> int:
    import base64
    from pathlib import Path

    from ops.batch.records import read_newest, read_rules
    from ops.files.reader import Rejections
    from processors.rules import RuleSet
    from processors.sentiment.rules import SentimentRules
    from processors.sentiment.training import fit
    from topics.errors import MolvaError
    from topics.reviews import Review

    rules, rejections = read_rules(args.rules), Rejections()
    records = (change.record for change in read_newest(args.file, "reviews", rejections, args))
    rated = ((review.full_text, review.stars) for review in records if isinstance(review, Review))
    examples = sorted({(text, stars > 3) for text, stars in rated if text.strip() and stars not in (None, 3)})
    good = sum(positive for _, positive in examples)
    counted = f"{good} positive and {len(examples) - good} negative texts"
    if min(good, len(examples) - good) < MIN_OF_EACH:
        raise MolvaError(f"{args.file} has {counted}, and training needs at least {MIN_OF_EACH} of each.")
    prior = None if args.from_scratch else rules.get(SentimentRules).model
    model = fit([text for text, _ in examples], [positive for _, positive in examples], prior)
    section = rules.sections.get("sentiment", {}) | {"weights": base64.b64encode(model.pack()).decode()}
    Path(args.out).write_bytes(RuleSet(rules.sections | {"sentiment": section}).dump())
    print(f"Learnt from {counted}; wrote {args.out}.", file=sys.stderr)
    return rejections.status
