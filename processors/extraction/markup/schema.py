"""Reviews, and what they are about, among schema.org items."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from processors.extraction.dom import text_of
from processors.extraction.markup.items import Item, local_name
from processors.extraction.replies import is_thread, reply_within, without
from processors.extraction.reviews import RawReview
from processors.extraction.values import letters
from processors.extraction.vocabulary import words

_REVIEW_TYPES = frozenset({"review", "userreview", "criticreview", "employerreview", "recommendation"})
_REVIEW_ROLES = ("review", "reviews")
_KINDS = {kind: tuple(words("kinds", kind)) for kind in ("car", "company")}
_NO_OBJECT, _BUSINESSES, _VAGUE = (words("kinds", name) for name in ("none", "businesses", "vague"))
_SUBJECT_ROLES = ("", "mainentity", "about", "item", "itemlistelement", "department", "suborganization")
_OVERALL = words("ratings", "overall")
_MAX_PHOTOS = 20
_PLACES = {"address": "streetaddress", "city": "addresslocality", "region": "addressregion"}


def raw_reviews(items: list[Item]) -> Iterator[RawReview]:
    describe = cache(_describe)
    subjects = [item for item in items if "aggregaterating" in item.values and not _is_review(item)]
    for item in filter(_is_review, items):
        if item.parent and _is_review(item.parent) and (_is_reply(item) or _aspect(item)):
            continue
        ratings = item.items("reviewrating", "rating") or [item]
        overall = next((rating for rating in ratings if len(ratings) == 1 or not _aspect(rating)), Item([]))
        about = item.item("itemreviewed")
        named = item.plain("itemreviewed")
        # A review outside any item is about the only thing that the page rates.
        around = item.parent if item.parent and not _is_review(item.parent) else None
        if around and item.role not in _REVIEW_ROLES and _NO_OBJECT.issuperset(around.types):
            around = None
        around = around or (subjects[0] if len(subjects) == 1 else None)
        subject, context = describe(about) if about else {}, describe(around) if around else {}
        if named and not subject and not named.startswith(("http://", "https://", "#")):
            subject = {"name": named}
        text = item.text("reviewbody", "description", "text", "articlebody")
        own, reply = _without_reply(item, text or "")
        yield RawReview(
            author=item.text("author", "reviewer", "creator"),
            title=item.plain("headline", "name", "summary"),
            text=own or None,
            **_scores(overall, item),
            worst=overall.text("worstrating", "worst") or item.plain("worstrating"),
            reply=reply,
            helpful=item.plain("upvotecount") or _likes(item),
            photos=_photos(item),
            as_marked={"text": text, **_scores(ratings[0], item)},
            published_at=item.text("datepublished", "datecreated", "dtreviewed", "publishdate", "datemodified"),
            pros=_notes(item, "positivenotes"),
            cons=_notes(item, "negativenotes"),
            object=context | subject if subject.get("name") in (None, context.get("name")) else subject,
        )


def businesses(items: list[Item]) -> Iterator[dict[str, str]]:
    """The businesses that a page describes, with reviews or without. Its mere publisher is not one of them."""
    for item in items:
        if _is_business(item) and item.values.keys() & {"address", "telephone", "geo"}:
            is_subject = item.role in _SUBJECT_ROLES and "place" not in item.types and "address" in item.values
            if is_subject or not _VAGUE.issuperset(item.types):
                yield _describe(item)


def _scores(rating: Item, review: Item) -> dict[str, Any]:
    return {
        "rating": rating.text("ratingvalue", "value") or review.plain("reviewrating", "rating", "ratingvalue"),
        "best": rating.text("bestrating", "best") or review.plain("bestrating"),
    }


def _aspect(item: Item) -> bool:
    """Whether it rates one side of the thing, such as a hotel's lift."""
    return letters(item.text("reviewaspect") or "overall") not in _OVERALL


def _is_reply(item: Item) -> bool:
    """Whether an item within a review is the owner's answer. schema.org has only `comment` for it."""
    if item.values.keys() & {"reviewrating", "rating"}:
        return False
    author = item.item("author", "creator")
    if not author or "person" not in author.types:
        return True
    about = item.parent and (item.parent.item("itemreviewed") or item.parent.parent)
    name = letters((about and about.text("name")) or "")
    return bool(name and name in letters(author.label() or "")) or bool(author.values.keys() & {"jobtitle", "worksfor"})


def _without_reply(review: Item, text: str) -> tuple[str, str | None]:
    """The author's words and the owner's reply. Sites put replies and comments inside the element of the text."""
    comments = review.items("comment", "review", "reply", "response")[:20]
    replies = (comment.text("text", "reviewbody", "description") for comment in comments if _is_reply(comment))
    reply = next(filter(None, replies), None) or review.plain("comment", "reply", "response")
    marked = None if review.node is None else reply_within(review.node)
    if marked is not None and text not in (shown := text_of(marked)):
        text, reply = without(text, shown), reply or (None if is_thread(marked) else shown)
    for comment in comments:
        text = without(text, comment.own_text() if comment.own_text else None)
    return text, reply


def _likes(review: Item) -> str | None:
    counters = review.items("interactionstatistic")
    liked = (counter for counter in counters if _action(counter) in ("likeaction", "agreeaction"))
    return next((counter.plain("userinteractioncount") for counter in liked), None)


def _action(counter: Item) -> str:
    action = counter.item("interactiontype")
    return " ".join(action.types) if action else local_name(counter.plain("interactiontype") or "")


def _photos(review: Item) -> list[str]:
    given = [value for name in ("image", "associatedmedia") for value in review.values.get(name, ())][:_MAX_PHOTOS]
    found = (value.plain("contenturl", "url") if isinstance(value, Item) else value() for value in given)
    return list(filter(None, found))


def _is_review(item: Item) -> bool:
    if item.types:
        return not _REVIEW_TYPES.isdisjoint(item.types)
    return item.role in _REVIEW_ROLES and not item.values.keys() & {"reviewcount", "ratingcount"}


def _notes(review: Item, name: str) -> str | None:
    if notes := review.item(name):
        entries = notes.values.get("itemlistelement", ())[:50]
        return "; ".join(filter(None, (e.label() if isinstance(e, Item) else e() for e in entries))) or None
    return review.plain(name)


def _describe(item: Item) -> dict[str, str]:
    name = item.text("name", "headline", "itemreviewed") or (item.label() if len(item.values) < 2 else None)
    if not name or len(name) > 500:
        return {}
    address, geo = item.item("address") or item, item.item("geo") or item
    found = {
        "name": name,
        "kind": _kind(item),
        **{field: address.text(source) for field, source in _PLACES.items()},
        "country": address.text("addresscountry"),
        "phone": item.text("telephone") or address.text("telephone"),
        "url": item.plain("url"),
        "category": item.text("category", "servescuisine"),
        "lat": geo.text("latitude"),
        "lon": geo.text("longitude"),
        "brand": item.text("brand"),
        "gtin": item.text("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"),
        "mpn": item.text("mpn"),
    }
    found["address"] = found["address"] or item.plain("address")
    return {field: value for field, value in found.items() if value}


def _kind(item: Item) -> str | None:
    if any(name.endswith(_KINDS["car"]) for name in item.types):
        return "car"
    if _is_business(item):
        return "company"
    if _NO_OBJECT.issuperset(item.types):
        return None
    return "company" if item.values.keys() & {"address", "telephone"} else "product"


def _is_business(item: Item) -> bool:
    return any(name in _BUSINESSES or name.endswith(_KINDS["company"]) for name in item.types)
