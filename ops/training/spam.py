"""Refit the spam model on moderators' decisions, and write a rule set.

The file is what `molva export reviews` prints. A hidden review is spam, unless only checks for something else had
tripped on it, such as a burst or a threat. A published one is honest, and weighs more if a moderator published it.
In any other file, a `spam` field of true or false is the decision, and a review without one is presumed honest.

examples:
  molva export reviews > reviews.ndjson
  molva train spam reviews.ndjson --reason advert --out spam.rules
"""

import sys
from argparse import ArgumentParser, Namespace

from ops.training._texts import add_arguments, encoded, write_section

MIN_OF_EACH = 5
_FOLDS = 5


def configure(parser: ArgumentParser) -> None:
    add_arguments(parser)
    parser.add_argument("--reason", metavar="TEXT", help="take as spam only what was hidden with this in its reason")


def run(args: Namespace) -> int:
    from ops.batch.records import read_rules
    from ops.files.reader import Rejections
    from ops.training._decisions import read_decisions
    from processors.classifier.model import Model
    from processors.quality.rules import QualityRules
    from processors.quality.training import fit_spam, reading_of
    from processors.records.analysis import languages_of
    from processors.sentiment.rules import SentimentRules
    from topics.errors import MolvaError

    rules, rejections = read_rules(args.rules), Rejections()
    quality, sentiment = rules.get(QualityRules), rules.get(SentimentRules)
    examples = [
        (reading_of(review, sentiment.language(languages_of(review)[1]), quality), spam)
        for review, spam in read_decisions(args, rejections)
    ]
    spam, honest = ([one for one in examples if bool(one[1]) == label] for label in (True, False))
    counted = f"{len(spam)} spam and {len(honest)} honest texts"
    if min(len(spam), len(honest)) < MIN_OF_EACH:
        raise MolvaError(f"{args.file} has {counted}, and training needs at least {MIN_OF_EACH} of each.")

    def held(model: Model) -> str:
        shares = []
        for name, tried in (("spam", spam[::_FOLDS]), ("honest", honest[::_FOLDS])):
            count = sum(model.log_odds(text) >= quality.spam_model.least_odds for text, _ in tried)
            shares.append(f"{count} of {len(tried)} {name}")
        return " and ".join(shares)

    prior = None if args.from_scratch else quality.model
    trial = fit_spam((one for own in (spam, honest) for n, one in enumerate(own) if n % _FOLDS), prior)
    print(f"Of a fifth that was set aside, the model held {held(quality.model)} texts.", file=sys.stderr)
    print(f"Fitted on the rest, it holds {held(trial)} texts.", file=sys.stderr)
    print(f"Learnt from all {counted}.", file=sys.stderr)
    own = rules.sections.get("quality", {}).get("spam_model", {})
    write_section(args.out, rules, "quality", {"spam_model": own | {"weights": encoded(fit_spam(examples, prior))}})
    return rejections.status
