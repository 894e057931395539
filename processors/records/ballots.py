"""The ballot that a review casts."""

from datetime import datetime

from processors.duplicates.sketch import Sketch
from processors.duplicates.verdicts import Verdict
from processors.duplicates.wording import respell_text
from processors.ratings.incidents import PHRASE_BYTES
from processors.ratings.stars import star_of
from processors.text.words import words
from topics.internal.votes import Ballot, Wording, day_of
from topics.packing import digest
from topics.ratings import Vote
from topics.reviews import Moderation, ReviewDocument
from topics.validation.fields import microseconds

_OPENING_CHARACTERS, _OPENING_LETTERS = 120, 50  # vendors cut long texts at different places


def wording_of(sketch: Sketch) -> Wording:
    """From a raw sketch. A text too short for a shingle is a phrase itself, unless it is as common as "Very good"."""
    whole = (sketch.digest & 0xFFFFFFFF).to_bytes(4) if sketch.telling else b""
    return Wording(sketch.digest, sketch.shingles[:PHRASE_BYTES] or whole)


def vote_of(review: ReviewDocument) -> Vote | None:
    if review.status != "published" or not review.object_id:
        return None
    month = (review.published_at or "")[:7]
    return Vote(review.object_id, review.stars, review.source or "", month, review.aspects or [])


def ballot_of(
    review: ReviewDocument, version_time: int, wording: Wording, verdict: Verdict | None, decision: Moderation | None
) -> Ballot | None:
    """`review` is as the checks left it. `verdict` is one that the ratings stage is to settle."""
    if not (vote := vote_of(review)):
        return None
    edited = _time(review.updated_at, 0)
    ballot = Ballot(vote, day_of(review.published_at), (_time(review.published_at, version_time), edited), wording)
    if author := review.author_key:
        ballot.author = digest(author.encode())
    if review.author and review.published_at:
        ballot.signature = _signature(review, review.author, review.published_at)
    if verdict and verdict.disputed:
        ballot.copy_of = verdict.original if verdict.covers else None
        ballot.wording = Wording(wording.digest)  # syndicated reviews are alike, and no mob
    elif verdict:
        ballot.quotes_self = True
    if decision:
        ballot.decision = "clear" if decision.incident and decision.action == "publish" else decision.action
    return ballot


def _signature(review: ReviewDocument, author: str, published_at: str) -> int:
    """Vendors give times with more or less precision, so with a text the day is enough."""
    opening = _letters((review.text or "")[:_OPENING_CHARACTERS])[:_OPENING_LETTERS]
    time, star = published_at[:10] if opening else published_at, review.stars and star_of(review.stars)
    return digest(f"{_letters(author[:_OPENING_CHARACTERS]) or author} {time} {star} {opening}".encode())


def _letters(text: str) -> str:
    return respell_text("".join(words(text)))


def _time(date: str | None, default: int) -> int:
    return microseconds(datetime.fromisoformat(date)) if date else default
