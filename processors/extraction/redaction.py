"""Taking erased reviews off a page: out of its title, text and attributes, and out of its source."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from processors.extraction.blanking import BLANK, Phrases, blank_source, blank_text
from processors.extraction.encoding import decode
from processors.extraction.page import Content, extract
from processors.extraction.wrappers.model import Wrapper
from topics.packing import pack
from topics.pages import Page
from topics.reviews import Review


def extract_redacted(page: Page, wrapper: Wrapper | None, withheld: Sequence[str]) -> Content:
    """Extract a page, leaving out the withheld reviews and what redaction left of their markup."""
    content = extract(page, wrapper)
    if withheld:
        ids = set(withheld)
        content.reviews = [r for r in content.reviews if r.id not in ids and BLANK not in "".join(_own_words([r]))]
    return content


def redact(
    page: Page, wrapper: Wrapper | None, content: Content, withheld: Sequence[str], max_bytes: int
) -> tuple[Page, tuple[str, ...], Content]:
    """Blank the withheld reviews in a page. Returns the new page, the ids to withhold from it, and its content.

    The redacted title and text are stored in the page, so they stay clean however the source is extracted later. The
    source is blanked only if that leaves the page's other reviews and objects unchanged.
    """
    ids = set(withheld)
    erased, others = ([review for review in content.reviews if (review.id in ids) is gone] for gone in (True, False))
    words, kept = list(_own_words(erased)), Phrases([*_own_words(others), *_about(content)])
    title, text = (
        given and blank_text(given, Phrases(words), kept) for given in (content.text.title, content.text.text)
    )
    page = replace(page, title=title, text=text, lang=content.text.lang)
    page = replace(page, attributes=_blank_values(page.attributes, Phrases(words), kept))
    source = page.html or decode(page.body_base64 or b"", page.content_type)
    # A short field, such as an author called "Review", may also be a word of the markup.
    for phrases in (Phrases(words), Phrases(words, only_long=True)):
        blanked = replace(page, html=blank_source(source, phrases, kept), body_base64=None)
        after = extract_redacted(blanked, wrapper, withheld)
        found = {review.id: review for review in after.reviews}
        unharmed = all(found.pop(review.id, None) == review for review in others) and after.objects == content.objects
        if unharmed and len(pack(blanked)) <= max_bytes:
            after.reviews = others
            return blanked, (*withheld, *found), after  # what is still in `found` is a remnant under a new id
    return page, tuple(withheld), extract_redacted(page, wrapper, withheld)


def _blank_values(value: Any, erased: Phrases, kept: Phrases) -> Any:
    if isinstance(value, dict):
        return {name: _blank_values(inner, erased, kept) for name, inner in value.items()}
    if isinstance(value, list):
        return [_blank_values(inner, erased, kept) for inner in value]
    return blank_text(value, erased, kept) if isinstance(value, str) else value


def _own_words(reviews: Iterable[Review]) -> Iterator[str]:
    for review in reviews:
        yield from filter(None, (review.author, review.title, review.text, review.pros, review.cons))


def _about(content: Content) -> Iterator[str]:
    """The names and addresses of what is reviewed. A review's title often repeats one."""
    for subject in (*content.objects, *filter(None, (review.object for review in content.reviews))):
        yield from filter(None, (subject.name, subject.address, subject.city))
