"""All that a review's own words say about it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict

from processors.quality.bursts import ROLES, Bursts, postings
from processors.quality.checks import failed_checks
from processors.quality.rules import QualityRules
from processors.quality.status import apply_check
from processors.rules import RuleSet
from processors.sentiment.opinion import aspects_of, opinion
from processors.sentiment.rules import SentimentRules
from processors.state.table import Tables
from processors.text.arrays import Tokens, tokenize
from processors.text.language import detect_language
from topics.internal.parts import Part
from topics.packing import pack
from topics.reviews import Review, ReviewDocument


def analyze(review: Review, tokens: Tokens, rules: RuleSet) -> ReviewDocument:
    """The review's document, before the stages that compare it with others have had their say."""
    lists = rules.get(SentimentRules)
    sentiment, terms = opinion(tokens, lists)
    draft = ReviewDocument(**asdict(review), status="published", sentiment=sentiment, aspects=aspects_of(terms, lists))
    draft.lang = review.lang or detect_language(review.full_text)
    for name, action in failed_checks(review, tokens, rules.get(QualityRules)):
        apply_check(draft, name, action)
    return draft


def analyze_all(reviews: Sequence[Review], rules: RuleSet) -> Iterator[ReviewDocument]:
    """With the bursts among these reviews."""
    parts = [
        Part("review", review.id, role, 0, 0, pack(posting))
        for review in reviews
        for role, posting in postings(review, rules.get(QualityRules))
    ]
    bursts = {(role, key): action for role, key, action in Bursts(Tables()).update(parts)}
    for review in reviews:
        draft = analyze(review, tokenize(review.full_text), rules)
        for role in ROLES:
            if action := bursts.get((role, review.id)):
                apply_check(draft, role, action)
        yield draft
