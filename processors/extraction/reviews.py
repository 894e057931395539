"""Turning the raw reviews that markup and wrappers found on a page into reviews and objects with stable ids."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from typing import Any

from processors.extraction.dates import parse_date, parse_relative_date
from processors.extraction.replies import split_reply
from processors.extraction.values import letters, parse_rating
from processors.urls import site_of
from topics.errors import Refused
from topics.objects import Object, read_object
from topics.packing import digest, pack
from topics.reviews import MAX_TEXT, Review, read_review
from topics.validation.fields import present
from topics.validation.page_ids import normalize_url

MAX_REVIEWS = 2000
_MAX_CHARACTERS = 4_000_000  # from one kind of markup, as nested or shared items can repeat a text without end
_MAX_BUSINESSES = 500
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
    worst: str | None = None
    reply: str | None = None
    helpful: str | None = None
    photos: list[str] = field(default_factory=list)
    object: dict[str, str] = field(default_factory=dict)
    as_marked: dict[str, Any] = field(default_factory=dict)  # the text with any reply in it, and the first rating


@dataclass
class Found:
    reviews: list[Review]
    objects: list[Object]
    former_ids: dict[str, list[str]]  # by a review's id, the others that format 1 may have given it


def resolve(
    sources: Iterable[Iterable[RawReview]],
    businesses: Iterable[dict[str, str]],
    url: str,
    fetched_at: str | None,
    *,
    month_first: bool,
) -> Found:
    """Merge and validate raw reviews. Each source is one kind of markup, the most trusted first."""
    reviews, objects, former_ids = dict[str, Review](), dict[str, Object](), dict[str, list[str]]()
    for marked in _merge(sources):
        day = parse_date(marked.published_at, month_first=month_first)
        text, pasted = split_reply(marked.text or "")
        seen = replace(marked, text=text, reply=marked.reply or pasted) if pasted else marked
        rating, best = _rating(seen)
        mention, described = _subject(seen.object, url)
        event = {
            "id": _identity(seen, rating, day, _branch(seen.object)),
            "source": site_of(url),
            **{name: (getattr(seen, name) or "")[:_MAX_FIELD] for name in ("author", "author_id", "title")},
            **{name: (getattr(seen, name) or "")[:_MAX_NOTES] for name in ("pros", "cons", "reply")},
            "text": (seen.text or "")[:MAX_TEXT],
            "rating": rating,
            "best": best,
            "published_at": day or parse_relative_date(seen.published_at, fetched_at),
            "url": url,
            "kind": mention.get("kind"),
            "object": mention or None,
            "helpful": _count(seen.helpful),
            "photos": list(dict.fromkeys(filter(None, (normalize_url(photo, url) for photo in seen.photos)))) or None,
        }
        with suppress(Refused):  # such as one with neither text nor rating
            review = read_review(present(event))
            reviews.setdefault(review.id, review)
            if former := {f"{review.source}:{key}" for key in _former_identities(marked, day)} - {review.id}:
                former_ids[review.id] = sorted(former)
            if described:
                objects.setdefault(described.id, described)
        if len(reviews) == MAX_REVIEWS:
            break
    # One business is often marked up twice, in more detail and in less.
    for business in islice(businesses, _MAX_BUSINESSES):
        described = _subject(business, url)[1]
        if described and not any(_is_same_business(described, other) for other in objects.values()):
            objects[described.id] = described
    return Found(list(reviews.values()), list(objects.values()), former_ids)


def _is_same_business(one: Object, other: Object) -> bool:
    if one.id == other.id or (one.name == other.name and not one.address):
        return True
    return one.name == other.name and one.address == other.address and not one.city


def _count(text: str | None) -> int | None:
    found = re.search(r"\d{1,3}(?:[, ]\d{3}){1,2}(?!\d)|\d{1,9}", text or "")
    return int(re.sub(r"\D", "", found[0])) if found else None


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
                first, second = _as_marked(same), _as_marked(seen)
                marked = {name: first[name] or second[name] for name in first}
                texts = [first["text"] or "", second["text"] or ""]
                text = max(same.text or "", seen.text or "", key=len)  # one of them is often an excerpt
                for part in fields(RawReview):
                    setattr(same, part.name, getattr(same, part.name) or getattr(seen, part.name))
                same.text = text
                same.as_marked = marked | {"text": max(texts, key=len)}
            else:
                added.append((start, seen))
        for start, seen in added:
            merged.append(seen)
            by_start.setdefault(start, []).append(seen)
    return merged


def _as_marked(seen: RawReview) -> dict[str, Any]:
    return seen.as_marked or {"text": seen.text, "rating": seen.rating, "best": seen.best}


def _agree(one: RawReview, other: RawReview) -> bool:
    pairs = [(one.author, other.author)]
    if len(one.text or "") < _DISTINCTIVE:
        pairs += [(one.object.get(name), other.object.get(name)) for name in ("name", "address")]
    names = [(letters(a or ""), letters(b or "")) for a, b in pairs]
    return all(a in b or b in a for a, b in names)


def _rating(seen: RawReview) -> tuple[float | None, float | None]:
    """A scale that starts at 0 or 1 stays as it is. Any other, such as -2 to 2 or 6 to 1, becomes five stars."""
    (rating, scale), worst, top = parse_rating(seen.rating), parse_rating(seen.worst)[0], parse_rating(seen.best)[0]
    top = 5.0 if top is None else top
    if rating is not None and worst is not None and top != worst:
        if (worst not in (0, 1) or top < worst) and min(worst, top) <= rating <= max(worst, top):
            return round(1 + 4 * (rating - worst) / (top - worst), 2), 5.0
        if rating == worst == 0:
            return 0.0, top
    if not rating or rating < 0:  # sites write 0 for "not rated"
        return None, None
    best = next((size for size in (scale, top, 5.0, 10.0, 100.0) if size and size >= rating), None)
    return (rating, best) if best else (None, None)


def _branch(subject: dict[str, str]) -> list[str]:
    """What tells a company from its other branches, which have its name."""
    place = [letters(subject.get(name, "")) for name in ("address", "city")]
    details = (*place, "" if place[0] else letters(subject.get("phone", "")))
    return list(filter(None, details))


def _identity(seen: RawReview, rating: float | None, day: str | None, branch: list[str]) -> str:
    """A review's id. It omits the URL and the position, so it stays the same when pagination moves the review."""
    text = letters(seen.text or "")
    key: list[object] = [letters(seen.author or ""), text or seen.text, letters(seen.object.get("name", ""))]
    if len(text) < _DISTINCTIVE:
        key += [rating, day and day[:10], *branch]
    return f"{digest(pack([seen.id] if seen.id else key)):016x}"


def _former_identities(seen: RawReview, day: str | None) -> list[str]:
    """The ids under which format 1 may have stored a review, and decisions on it may stand. It read fewer dates."""
    marked = replace(seen, **seen.as_marked, worst=None)
    days = (day,) if not day or (seen.published_at or "").startswith(day[:4]) else (day, None)
    return [_identity(marked, _rating(marked)[0], known, []) for known in days]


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
