"""Telling an owner's reply from the words of a review's author."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from itertools import islice
from string import capwords

from processors.extraction.dom import Element, text_of
from processors.extraction.vocabulary import words

_LABELS = tomllib.loads((files("processors.duplicates") / "wording.toml").read_text("utf-8"))["reply_labels"]
# With no capital, "no response from the owner:" is a part of the author's sentence.
_HEADINGS = tuple(
    heading
    for label in sorted(map(str.strip, ",".join(_LABELS.values()).split(",")), key=len, reverse=True)
    for heading in (label[0].replace("i", "İ").upper() + label[1:], capwords(label))
)
_ENDINGS, _CLOSERS = frozenset(heading[-2:] for heading in _HEADINGS), " ]】)"
_MARKS, _THREADS, _OWNERS, _NOT_MARKS = (words("replies", name) for name in ("marks", "threads", "owners", "not_marks"))
_WORD = re.compile("[A-Z]?[a-z]+")
_SHORTEST = 12  # characters outside links; a "Reply" button has fewer
_SEARCHED = 300  # elements of one review


def split_reply(text: str) -> tuple[str, str | None]:
    """The author's words, and the reply that a scraper pasted after them under a heading."""
    colons, at = text.replace("：", ":"), -1
    while (at := colons.find(":", at + 1)) >= 0:
        if text[at - 2 : at] not in _ENDINGS and text[at - 1] not in _CLOSERS:
            continue
        before = text[max(0, at - 40) : at].rstrip(_CLOSERS)
        if heading := next(filter(before.endswith, _HEADINGS), None):
            own = text[: text.rindex(heading, 0, at)]
            # Chinese has no capitals, so there a heading is told from a part of a sentence by what comes before it.
            if not (heading[0] > "\u2e7f" and own[-1:].isalpha()):
                return own.rstrip().rstrip("[【(—-").rstrip(), text[at + 1 :].strip() or None
    return text, None


def without(text: str, reply: str | None) -> str:
    """A text without a reply that it holds."""
    return " ".join(text.replace(reply, " ").split()) if reply and reply in text and reply != text else text


def is_marked_as_reply(node: Element) -> bool:
    """Whether its class names it as a reply, or as a thread of them."""
    found = _class_words(node)
    return not (found.isdisjoint(_MARKS) and found.isdisjoint(_THREADS))


def is_thread(node: Element) -> bool:
    """Anyone may answer in a thread, so what it holds need not be the owner's."""
    return not _class_words(node).isdisjoint(_THREADS)


def is_marked_as_owners(node: Element) -> bool:
    return not _class_words(node).isdisjoint(_OWNERS)


def reply_within(review: Element) -> Element | None:
    """The element inside a review that its class marks as a reply."""
    for node in islice(review.iterdescendants(), _SEARCHED):
        if is_marked_as_reply(node) and node.find(".//form") is None:
            linked = sum(len(text_of(link)) for link in islice(node.iter("a"), 20))
            if node.tag != "button" and len(text_of(node)) - linked >= _SHORTEST:
                return node
    return None


def _class_words(node: Element) -> frozenset[str]:
    return _words_of(f"{node.get('class', '')} {node.get('data-testid', '')}"[:300])


@lru_cache(maxsize=20_000)
def _words_of(names: str) -> frozenset[str]:
    parts = ({word.lower() for word in _WORD.findall(name)} for name in names.split())
    return frozenset(word for found in parts if found.isdisjoint(_NOT_MARKS) for word in found)
