"""All that a review's own words say about it."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import asdict

from processors.classifier.features import features_of
from processors.quality.bursts import ROLE, AuthorBursts, posting_of
from processors.quality.checks import failed_checks
from processors.quality.rules import QualityRules
from processors.quality.status import apply_check
from processors.rules import RuleSet
from processors.sentiment.opinion import aspects_of, review_opinion
from processors.sentiment.rules import SentimentRules
from processors.state.table import Tables
from processors.text.arrays import Tokens, tokenize
from processors.text.language import detect_language, language_code
from topics.internal.requests import Request
from topics.objects import Mention
from topics.packing import pack
from topics.reviews import Aspect, Review, ReviewDocument


class Analysis(msgspec.Struct, array_like=True, gc=False):
    lang: str | None
    sentiment: float | None
    aspects: list[Aspect] | None  # all that it names, whether or not they apply to its object
    failed: list[tuple[str, str]]  # the name and action of each check that it failed


def analyze(review: Review, tokens: Tokens, rules: RuleSet) -> Analysis:
    (lang, code), lists, features = languages_of(review), rules.get(SentimentRules), features_of(tokens)
    language = lists.language(code)
    opinion = review_opinion(review, features, language)
    aspects = aspects_of(opinion.terms, lists) if language else None
    failed: list[tuple[str, str]] = list(failed_checks(review, tokens, features, opinion, rules.get(QualityRules)))
    return Analysis(lang, opinion.sentiment, aspects, failed)


def languages_of(review: Review) -> tuple[str | None, str | None]:
    """The `lang` to show, and the code that picks the model. A tag such as `und` or `Deutsch` picks none."""
    if review.lang and len(code := language_code(review.lang)) == 2:
        return review.lang, code
    detected = detect_language(review.full_text)
    return review.lang or detected, detected


def draft_document(review: Review, analysis: Analysis, rules: RuleSet, sort: Sequence[str] = ()) -> ReviewDocument:
    """The review's document, before the stages that compare it with others have had their say.

    `sort` is the kind and then the categories of the cluster that it is linked to.
    """
    aspects = analysis.aspects and _applicable(analysis.aspects, review, sort, rules.get(SentimentRules))
    draft = ReviewDocument(**asdict(review), status="published", sentiment=analysis.sentiment, aspects=aspects)
    draft.lang = analysis.lang
    for name, action in analysis.failed:
        apply_check(draft, name, action)
    return draft


def analyze_all(reviews: Sequence[Review], rules: RuleSet) -> Iterator[ReviewDocument]:
    """With the authors' bursts among these reviews."""
    drafts, requests = [], []
    for review in reviews:
        tokens = tokenize(review.full_text)
        drafts.append(draft_document(review, analyze(review, tokens, rules), rules))
        if posting := posting_of(review, tokens, rules.get(QualityRules).author_burst):
            requests.append(Request("review", review.id, ROLE, 0, 0, pack(posting)))
    bursts = AuthorBursts(Tables()).update(requests)
    for draft in drafts:
        if action := bursts.get(draft.id):
            apply_check(draft, ROLE, action)
        yield draft


def _applicable(aspects: list[Aspect], review: Review, sort: Sequence[str], rules: SentimentRules) -> list[Aspect]:
    """What its cluster is outranks what the review says of its object."""
    about = review.object or Mention()
    kind = sort[0] if sort else about.kind or (review.kind or "").lower() or None
    excluded = rules.categories.excluded(kind, sort[1:] or about.category, about.name)
    return [aspect for aspect in aspects if aspect.name not in excluded]
