"""Reviews, and what they are about, among schema.org items."""

from collections.abc import Iterator
from functools import cache

from processors.extraction.markup.items import Item
from processors.extraction.reviews import RawReview
from processors.extraction.vocabulary import words

_REVIEW_TYPES = frozenset({"review", "userreview", "criticreview", "employerreview", "recommendation"})
_REVIEW_ROLES = ("review", "reviews")
_KINDS = {kind: tuple(words("kinds", kind)) for kind in ("car", "company")}
_NO_OBJECT = words("kinds", "none")
_PLACES = {"address": "streetaddress", "city": "addresslocality", "region": "addressregion"}


def raw_reviews(items: list[Item]) -> Iterator[RawReview]:
    describe = cache(_describe)
    subjects = [item for item in items if "aggregaterating" in item.values and not _is_review(item)]
    for item in filter(_is_review, items):
        rating = item.item("reviewrating", "rating") or item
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
        yield RawReview(
            author=item.text("author", "reviewer", "creator"),
            title=item.plain("headline", "name", "summary"),
            text=item.text("reviewbody", "description", "text", "articlebody"),
            rating=rating.text("ratingvalue", "value") or item.plain("reviewrating", "rating", "ratingvalue"),
            best=rating.text("bestrating", "best") or item.plain("bestrating"),
            published_at=item.text("datepublished", "datecreated", "dtreviewed", "publishdate", "datemodified"),
            pros=_notes(item, "positivenotes"),
            cons=_notes(item, "negativenotes"),
            object=context | subject if subject.get("name") in (None, context.get("name")) else subject,
        )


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
    for kind, endings in _KINDS.items():
        if any(name.endswith(endings) for name in item.types):
            return kind
    if _NO_OBJECT.issuperset(item.types):
        return None
    return "company" if item.values.keys() & {"address", "telephone"} else "product"
