"""Inducing a wrapper from one page and a few of its reviews.

Each example's text and author are found on the page, and their common ancestor is its record. Every selector that
could lead to a field is then run, and those that give back the examples are kept: the best, and two to fall back on.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace
from rapidfuzz.fuzz import ratio

from processors.extraction.dates import parse_date
from processors.extraction.dom import UNSEEN, Element, classes, text_of
from processors.extraction.values import letters, parse_rating
from processors.extraction.vocabulary import words
from processors.extraction.wrappers.candidates import names_of, selectors_of, tag_of
from processors.extraction.wrappers.model import Field, ObjectField, ReviewField, Wrapper
from processors.extraction.wrappers.reader import JOINED, Reader
from processors.extraction.wrappers.selectors import select_html
from topics.errors import Refused

Example = dict[str, Any]

_TEXTS: tuple[ReviewField, ...] = ("text", "author", "title", "pros", "cons", "reply")
_RATING_WORDS = re.compile("|".join(words("wrappers", "rating")), re.IGNORECASE)
_RECORD_WORDS = re.compile("|".join(words("wrappers", "record")), re.IGNORECASE)
_FULL_WORDS = re.compile("|".join(words("wrappers", "full")), re.IGNORECASE)
_SAMPLE = 40  # records on which selectors are compared


def learn(root: Element, examples: Sequence[Example], url: str) -> Wrapper:
    shown = {node: _key(text_of(node)) for node in root.iter() if node.tag not in UNSEEN}
    found = [(example, record) for example in examples if (record := _record(example, shown)) is not None]
    if not found:
        raise Refused("invalid_examples", "no example's text is on the page; JavaScript may put it there")
    trials = [_fit(root, shown, selector, found, url) for selector in _record_selectors(root, [r for _, r in found])]
    _, wrapper = max(trials, key=lambda trial: trial[0], default=(None, None))
    if wrapper is None or "text" not in wrapper.fields:
        raise Refused("invalid_examples", "the examples have no place on the page in common")
    if select_html(root, following := "a[rel~=next], link[rel~=next]"):
        wrapper.next = following
    wrapper.object = _object(root, shown, examples)
    return wrapper


def _key(text: str) -> str:
    return letters(text) or "".join(text.split())


def _holders(text: str, scope: Element, shown: dict[Element, str]) -> list[Element]:
    """The innermost elements that hold a text, or else its beginning."""
    key = _key(text)
    for part in (key, key[:80], key[:25]) if key else ():
        holding = [node for node in scope.iter() if part in shown.get(node, "")]
        if innermost := [node for node in holding if not any(part in shown.get(child, "") for child in node)]:
            return sorted(innermost, key=lambda node: len(shown[node]))
    return []


def _record(example: Example, shown: dict[Element, str]) -> Element | None:
    """The smallest element with the example's text and, outside that text, its author."""
    author, options = _key(str(example.get("author") or "")), []
    for node in _holders(str(example.get("text") or ""), next(iter(shown)), shown)[:20]:
        enough = shown[node].count(author) + 1
        around = (up for up in node.iterancestors() if not author or shown.get(up, "").count(author) >= enough)
        options.append(next(around, node.getparent() if author in shown[node] else None))
    return min((node for node in options if node is not None), key=lambda node: len(shown.get(node, "")), default=None)


def _record_selectors(root: Element, records: list[Element]) -> Iterator[str]:
    """For the records and for each of a few levels above them, the selectors that find all of them."""
    for _ in range(4):
        parent = records[0].getparent()
        names = [*names_of(records[0]), *selectors_of(records[0], root)] if parent is not None else []
        fitting = [name for name in dict.fromkeys(names) if set(records) <= set(select_html(root, name))]
        yield from fitting[:4]
        above = [record.getparent() for record in records]
        if None in above or len(set(above)) < len(set(records)):
            return
        records = above


def _fit(
    root: Element, shown: dict[Element, str], review: str, found: list[tuple[Example, Element]], url: str
) -> tuple[tuple[float, ...], Wrapper]:
    wrapper = Wrapper(url, review, {})
    reader = Reader(wrapper, root)
    records = set(reader.records)
    taught = [(e, next((n for n in (r, *r.iterancestors()) if n in records), r)) for e, r in found]
    fit = 0.0
    for name in (*_TEXTS, "rating", "published_at"):
        given = [(str(example[name]), record) for example, record in taught if example.get(name) is not None]
        options = [field for value, record in given for field in _options(name, value, record, shown)]
        score, field = _best(reader, name, options, given)
        if field:
            wrapper.fields[name], fit = field, fit + score * (3 if name in ("text", "author") else 1)
    if "rating" in wrapper.fields and (best := found[0][0].get("best")):
        wrapper.fields["best"] = Field(default=best)
    seen = list(Reader(wrapper, root).raw_reviews())
    whole = sum(bool(s.text and (s.author or "author" not in wrapper.fields)) for s in seen)
    # Ties go to the selector that finds most reviews, then to a descriptive name, then to the fewest other matches.
    named = review[0] in ".[" and "/" not in review
    return (round(fit, 1), whole, named, bool(_RECORD_WORDS.search(review)), -len(seen)), wrapper


def _options(name: str, value: str, record: Element, shown: dict[Element, str]) -> Iterator[Field]:
    if name in ("rating", "published_at"):
        for node in reversed(list(record.iter())):
            for reading in _rating_readings(node, value) if name == "rating" else _date_readings(node, value):
                yield from (replace(reading, select=selector) for selector in selectors_of(node, record))
        return
    for holder in _holders(value, record, shown)[:3]:
        path = [holder, *holder.iterancestors()]
        for node in path[: path.index(record) + 1][:4][:: -1 if name == "text" else 1]:
            before, hit, after = text_of(node).partition(value)
            for selector in selectors_of(node, record):
                yield Field(selector)
                if name == "text" and node.find("p") is not None:
                    yield Field(f"{selector}/p" if selector == "." or "/" in selector else f"{selector} > p")
                if name != "text" and hit and (before or after):  # as in "by Ann on 3 May"
                    lead = [
                        rf"^(.* )?{re.escape(word)}{' ' if before[-1] == ' ' else ''}" for word in before.split()[-1:]
                    ]
                    trail = [rf"{' ' if after[0] == ' ' else ''}{re.escape(word)}( .*)?$" for word in after.split()[:1]]
                    yield Field(selector, remove="|".join(lead + trail))
            if name == "text" and len(node):  # bare text beside other elements
                yield Field(list(selectors_of(node, record))[-1] + "/text()")


def _date_readings(node: Element, value: str) -> Iterator[Field]:
    for attribute in ("datetime", "title", "content", "data-date", None):
        text = node.get(attribute) if attribute else text_of(node)
        if text and len(text) < 100 and _same_day(text, value):
            yield Field(attribute=attribute)


def _rating_readings(node: Element, value: str) -> Iterator[Field]:
    rating = parse_rating(value)[0]
    around = " ".join(f"{k} {v}" for part in (node, node.getparent()) if part is not None for k, v in part.items())
    if len(text := text_of(node)) < 25 and parse_rating(text)[0] == rating and not parse_date(text):
        yield Field()
    if not rating or not _RATING_WORDS.search(around):
        return
    for attribute, text in node.items():
        if attribute not in ("class", "id", "width", "height") and len(text) < 60 and parse_rating(text)[0] == rating:
            yield Field(attribute=attribute)
    for attribute, text in (*(("class", css) for css in classes(node)), *((a, node.get(a)) for a in ("style", "src"))):
        for stem, number in re.findall(r"([A-Za-z_:-]+ ?)(\d+(?:\.\d+)?)", text or ""):
            if (divide := float(number) / rating) in (1, 10, 20):
                yield Field(attribute=attribute, match=rf"{stem}([\d.]*\d)", divide=None if divide == 1 else divide)
    if node.getprevious() is None and not text_of(node):
        yield Field(count=True)


def _same_day(text: str | None, value: str) -> bool:
    days = [parse_date(text, month_first=order) for order in (False, True)]
    return (parse_date(value) or "?")[:10] in [day[:10] for day in days if day]


def _likeness(name: str) -> Callable[[str | None, str], float]:
    if name == "rating":
        return lambda got, wanted: parse_rating(got)[0] == parse_rating(wanted)[0]
    if name == "published_at":
        return _same_day
    return lambda got, wanted: ratio(_key(got or ""), _key(wanted)) / 100 if got else 0


def _best(
    reader: Reader, name: str, options: Iterable[Field], given: list[tuple[str, Element]]
) -> tuple[float, Field | None]:
    like, joined = _likeness(name), name in JOINED
    scored = []
    for field in {repr(field): field for field in options}.values():
        score = sum(like(reader.value(record, field, joined=joined), value) for value, record in given) / len(given)
        scored.append((round(score, 2), field))
    top = max((score for score, _ in scored), default=0)
    if top < (0.2 if name == "text" else 0.6):  # an example may quote only the start of its text
        return 0, None

    records, tied = reader.records[:_SAMPLE], [field for score, field in scored if score == top][:100]

    def merit(field: Field) -> tuple[float, ...]:
        values = [value for record in records if (value := reader.value(record, field, joined=joined))]
        named = bool(re.match(r"\.\w|\[", str(field.select)))
        if name == "rating":
            ratings = [parse_rating(value)[0] or 0 for value in values]
            sound = max(ratings, default=0) <= 2 * max(5, *(parse_rating(value)[0] or 0 for value, _ in given))
            # Where all reviews agree, counting every star looks as right as counting the full ones.
            sure = not field.count or bool(_FULL_WORDS.search(str(field.select)))
            return sound, len(set(ratings)) > 1, named, sure, len(values), bool(field.attribute), -len(field.select)
        if joined:
            return len(values), named, sum(map(len, values))
        if name == "published_at":
            values = [value for value in values if parse_date(value)]
            return len(values), named, bool(field.attribute), -sum(map(len, values))
        return not field.remove, named, len(values), -len(reader.value(given[0][1], Field(field.select)) or "")

    return top, _with_fallbacks(*sorted(tied, key=merit, reverse=True))


def _with_fallbacks(best: Field, *others: Field) -> Field:
    """Add up to two fallback selectors. Bare class names come first, as they best survive a template change."""
    bare = [field for field in others if re.fullmatch(r"\.[\w-]+", str(field.select))]
    named = [field for field in others if str(field.select).startswith((".", "[")) and "/" not in field.select]
    spare = [field for field in bare + named if field.select != "." and replace(field, select=best.select) == best]
    spare = [] if best.count else spare[:2]  # when stars are counted, no match is a valid result
    # The author's own element may disappear and leave the line around it, as in "Ann says:".
    if best == Field(best.select) and (line := next((field for field in bare if field.remove), None)):
        best, spare = replace(best, remove=line.remove), [*spare, line]
    selectors = list(dict.fromkeys(str(field.select) for field in (best, *spare)))
    return replace(best, select=selectors if len(selectors) > 1 else selectors[0])


def _object(root: Element, shown: dict[Element, str], examples: Sequence[Example]) -> dict[ObjectField, str | Field]:
    given = next((example["object"] for example in examples if example.get("object")), None)
    name = str(given.get("name") or "" if isinstance(given, dict) else given or "")
    holders = sorted(_holders(name, root, shown), key=lambda node: node.tag != "h1")
    for node in holders[:5]:
        for selector in (tag_of(node), *selectors_of(node, root)):
            if shown[node] == _key(name) and select_html(root, selector)[:1] == [node]:
                return {"name": selector}
    return {}
