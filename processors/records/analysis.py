"""All that a review's own words say about it."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import asdict

from processors.quality.bursts import ROLE, AuthorBursts, posting_of
from processors.quality.checks import failed_checks
from processors.quality.rules import QualityRules
from processors.quality.status import apply_check
from processors.rules import RuleSet
from processors.sentiment.opinion import aspects_of, opinion
from processors.sentiment.rules import SentimentRules
from processors.state.table import Tables
from processors.text.arrays import Tokens, tokenize
from processors.text.language import detect_language
from topics.internal.requests import Request
from topics.packing import pack
from topics.reviews import Aspect, Review, ReviewDocument


class Analysis(msgspec.Struct, array_like=True, gc=False):
    lang: str | None
    sentiment: float | None
    aspects: list[Aspect]
    failed: list[tuple[str, str]]  # the name and action of each check that it failed


def analyze(review: Review, tokens: Tokens, rules: RuleSet) -> Analysis:
    lists = rules.get(SentimentRules)
    sentiment, terms = opinion(tokens, lists)
    failed: list[tuple[str, str]] = list(failed_checks(review, tokens, rules.get(QualityRules)))
    return Analysis(review.lang or detect_language(review.full_text), sentiment, aspects_of(terms, lists), failed)


def draft_document(review: Review, analysis: Analysis) -> ReviewDocument:
    """The review's document, before the stages that compare it with others have had their say."""
    draft = ReviewDocument(**asdict(review), status="published", sentiment=analysis.sentiment, aspects=analysis.aspects)
    draft.lang = analysis.lang
    for name, action in analysis.failed:
        apply_check(draft, name, action)
    return draft


def analyze_all(reviews: Sequence[Review], rules: RuleSet) -> Iterator[ReviewDocument]:
    """With the authors' bursts among these reviews."""
    drafts, requests = [], []
    for review in reviews:
        tokens = tokenize(review.full_text)
        drafts.append(draft_document(review, analyze(review, tokens, rules)))
        if posting := posting_of(review, tokens, rules.get(QualityRules).author_burst):
            requests.append(Request("review", review.id, ROLE, 0, 0, pack(posting)))
    bursts = AuthorBursts(Tables()).update(requests)
    for draft in drafts:
        if action := bursts.get(draft.id):
            apply_check(draft, ROLE, action)
        yield draft
