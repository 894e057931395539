"""Turning the raw reviews that markup and wrappers found on a page into reviews and objects with stable ids."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from itertools import islice
from typing import Any

from processors.extraction.values import letters, parse_date, parse_rating, parse_relative_date
from processors.urls import site_of
from topics.errors import Refused
from topics.objects import Object, read_object
from topics.packing import digest, pack
from topics.reviews import MAX_TEXT, Review, read_review
from topics.validation.fields import present
from topics.validation.page_ids import normalize_url

MAX_REVIEWS = 2000
_MAX_CHARACTERS = 4_000_000  # from one kind of markup, as nested or shared items can repeat a text without end
_MAX_FIELD = 500
_MAX_NOTES = 10_000
_DISTINCTIVE = 60  # letters; two people may well write the same shorter text
_LIKENESS = 40  # leading letters that must be equal for two markups to hold the same review


@dataclass(slots=True)
class RawReview:
    """A review's fields as the page gives them, before parsing."""

    id: str | None = None  # the site's own
    author: str | None = None
    author_id: str | None = None
    title: str | None = None
    text: str | None = None
    pros: str | None = None
    cons: str | None = None
    rating: str | None = None
    best: str | None = None
    published_at: str | None = None
    object: dict[str, str] = field(default_factory=dict)


def resolve(
    sources: Iterable[Iterable[RawReview]], url: str, fetched_at: str | None, *, month_first: bool
) -> tuple[list[Review], list[Object]]:
    """Merge and validate raw reviews. Each source is one kind of markup, the most trusted first."""
    reviews, objects = dict[str, Review](), dict[str, Object]()
    for seen in _merge(sources):
        day = parse_date(seen.published_at, month_first=month_first)
        rating, best = _rating(seen)
        mention, described = _subject(seen.object, url)
        event = {
            "id": _identity(seen, rating, day),
            "source": site_of(url),
            **{name: (getattr(seen, name) or "")[:_MAX_FIELD] for name in ("author", "author_id", "title")},
            **{name: (getattr(seen, name) or "")[:_MAX_NOTES] for name in ("pros", "cons")},
            "text": (seen.text or "")[:MAX_TEXT],
            "rating": rating,
            "best": best,
            "published_at": day or parse_relative_date(seen.published_at, fetched_at),
            "url": url,
            "kind": mention.get("kind"),
            "object": mention or None,
        }
        with suppress(Refused):  # such as one with neither text nor rating
            review = read_review(present(event))
            reviews.setdefault(review.id, review)
            if described:
                objects.setdefault(described.id, described)
        if len(reviews) == MAX_REVIEWS:
            break
    return list(reviews.values()), list(objects.values())


def _merge(sources: Iterable[Iterable[RawReview]]) -> list[RawReview]:
    """A review that two kinds of markup hold is taken once, with the fields of both."""
    merged, by_start = list[RawReview](), dict[str, list[RawReview]]()
    for source in sources:
        added, size = [], 0
        for seen in islice(source, 2 * MAX_REVIEWS):
            if (size := size + sum(map(len, filter(None, (seen.text, seen.author, seen.title))))) > _MAX_CHARACTERS:
                break
            start = letters((seen.text or "")[:400])[:_LIKENESS] or f"{letters(seen.author or '')}/{_rating(seen)[0]}"
            if same := next((other for other in by_start.get(start, ())[:20] if _agree(seen, other)), None):
                text = max(same.text or "", seen.text or "", key=len)  # one of them is often an excerpt
                for part in fields(RawReview):
                    setattr(same, part.name, getattr(same, part.name) or getattr(seen, part.name))
                same.text = text
            else:
                added.append((start, seen))
        for start, seen in added:
            merged.append(seen)
            by_start.setdefault(start, []).append(seen)
    return merged


def _agree(one: RawReview, other: RawReview) -> bool:
    pairs = [(one.author, other.author)]
    if len(one.text or "") < _DISTINCTIVE:
        pairs.append((one.object.get("name"), other.object.get("name")))
    names = [(letters(a or ""), letters(b or "")) for a, b in pairs]
    return all(a in b or b in a for a, b in names)


def _rating(seen: RawReview) -> tuple[float | None, float | None]:
    rating, scale = parse_rating(seen.rating)
    if not rating or rating < 0:  # sites write 0 for "not rated"
        return None, None
    scales = (scale, parse_rating(seen.best)[0], 5.0, 10.0, 100.0)
    best = next((top for top in scales if top and top >= rating), None)
    return (rating, best) if best else (None, None)


def _identity(seen: RawReview, rating: float | None, day: str | None) -> str:
    """A review's id. It omits the URL and the position, so it stays the same when pagination moves the review."""
    text = letters(seen.text or "")
    key: list[object] = [letters(seen.author or ""), text or seen.text, letters(seen.object.get("name", ""))]
    if len(text) < _DISTINCTIVE:
        key += [rating, day and day[:10]]
    return f"{digest(pack([seen.id] if seen.id else key)):016x}"


def words_digest(review: Review) -> int | None:
    """A hash of author and text, which survives a rename of the object. None if the text is too generic."""
    author, text = letters(review.author or ""), letters(review.text or "")
    return digest(pack([author, text])) if (author and text) or len(text) >= _DISTINCTIVE else None


def _subject(given: dict[str, str], url: str) -> tuple[dict[str, Any], Object | None]:
    """The review's mention, and an object record if the page gives enough to tell the object from its namesakes."""
    if not given.get("name"):
        return {}, None
    found: dict[str, Any] = {name: value[:_MAX_FIELD] for name, value in given.items()}
    if len(found.get("country", "")) != 2:
        found.pop("country", None)
    # An address on the reviewing site is not the object's own, and would tie all its objects together.
    if (own := normalize_url(found.pop("url", ""), url)) and site_of(own) != site_of(url):
        found["url"] = own
    place = found.pop("lat", ""), found.pop("lon", "")
    with suppress(ValueError):
        lat, lon = (float(degrees.replace(",", ".")) for degrees in place)
        if abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon):
            found |= {"lat": lat, "lon": lon}
    kind = found.get("kind")
    if kind and (kind != "company" or found.keys() & {"address", "phone", "lat", "url"}):
        key = [kind, *(letters(found.get(name, "")) for name in ("name", "address", "city"))]
        with suppress(Refused):
            record = read_object(found | {"id": f"{digest(pack(key)):016x}", "source": site_of(url)})
            return {"id": record.id, "name": record.name, "kind": kind}, record
    return found, None
