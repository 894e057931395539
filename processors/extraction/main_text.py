"""A page's main text, without the menus, teasers and footers around it.

The page is cut into lines, one per block of text. Lines inside boilerplate are set aside, the box in which the rest of
the prose is densest is found, and that box grows while its parent adds prose rather than clutter.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice

from lxml import etree

from processors.extraction.dom import BLOCKS, UNSEEN, Element, classes, text_of
from processors.extraction.vocabulary import words

_BOILERPLATE_TAGS = words("tags", "boilerplate")
_FOREIGN, _BOILERPLATE, _CONTENT = (words("hints", name) for name in ("foreign", "boilerplate", "content"))
_EMBEDDED, _HIDDEN_CLASSES = words("hints", "embedded"), words("hints", "hidden")
_FIGURE_TEXT = ("table", "blockquote", "pre")  # a figure with none of these holds a picture and its credits
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_SENTENCE_END = tuple(".!?…\"”»'’)。！？:")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_SUBSTANCE = ("p", "br", "h1", "pre", "td", "article", "main")
_PLAIN, _ARTICLE, _ASIDE, _APART = range(4)

_PROSE = 50  # bytes; a shorter line is a label, unless it stands among prose
_DECAY = 0.6  # of a line's weight, for each box between it and a candidate
_GROWTH = 0.25  # the share of prose that a parent must add to be taken


@dataclass(slots=True)
class _Box:
    tag: str
    names: str  # its class attribute
    parent: "_Box | None"
    hint: int
    start: int  # its lines are those from start up to end
    end: int = 0
    score: float = 0


@dataclass(slots=True)
class _Line:
    text: str
    linked: float  # the share of it that is in links
    box: _Box
    aside: bool = False

    @property
    def prose(self) -> float:
        size = len(self.text.encode())
        if self.aside or self.linked > 0.5 or size < _PROSE or self.box.tag in _HEADINGS:
            return 0
        return size * (1 - self.linked) * (1 if self.text.endswith(_SENTENCE_END) else 0.5)

    @property
    def style(self) -> tuple[str, ...]:
        """The tags and classes of its box and the parent. An article's paragraphs share them across advertisements."""
        parent = self.box.parent or self.box
        return self.box.tag, self.box.names, parent.tag, parent.names


def main_text(root: Element) -> str:
    for skip_menus in (True, False):
        lines, boxes = _cut(root, skip_menus)
        _set_aside(lines, boxes)
        if any(prose := [line.prose for line in lines]):
            break
    else:
        kept = [line for line in lines if not line.aside]
        kept = [line for line in kept if line.linked < 1] or kept or lines
        return "\n".join(line.text for line in kept) or text_of(root)
    box = _grow(_densest(lines, prose, boxes), lines, prose)
    chosen = [n for n in range(box.start, box.end) if not lines[n].aside and not _is_link_list(lines[n])]
    while not prose[chosen[-1]] and (lines[chosen[-1]].box.tag in _HEADINGS or lines[chosen[-1]].linked > 0.3):
        chosen.pop()
    if sum(prose[box.start : box.end]) > 10 * _PROSE:  # the headline and the date are not part of an article's text
        first = next(n for n in chosen if prose[n])
        chosen = [n for n in chosen if n >= first or lines[n].box.tag not in ("h1", "div")]
    return "\n".join(lines[n].text for n in chosen)


def _is_link_list(line: _Line) -> bool:
    return line.linked > 0.7 and not (line.box.tag == "p" and line.linked < 0.95 and line.text.endswith("."))


def _cut(root: Element, skip_menus: bool) -> tuple[list[_Line], list[_Box]]:
    """The page's lines, and its boxes with children first. `skip_menus` skips boilerplate that holds no prose."""
    lines, boxes, pieces = list[_Line](), list[_Box](), list[str]()
    box, opened, links, linked = _Box("", "", None, _PLAIN, 0), list[Element](), 0, 0

    def end_line() -> None:
        nonlocal linked
        if text := " ".join("".join(pieces).split()):
            lines.append(_Line(text, min(1, linked / (len(text) - text.count(" "))), box))
        pieces.clear()
        linked = 0

    walk = etree.iterwalk(root, events=("start", "end"))
    for event, node in walk:
        tag = node.tag
        if event == "start":
            links += tag == "a" and "href" in node.attrib
            hint = _APART if tag in UNSEEN else _hint(node, tag)
            if skip_menus and hint > _ARTICLE and tag in BLOCKS and next(node.iter(*_SUBSTANCE), None) is None:
                end_line()
                walk.skip_subtree()
                continue
            # A marked span inside a sentence is part of it; one that starts a line is a caption or a button.
            if tag in BLOCKS or (tag == "td" and len(node) > 2) or (hint > _PLAIN and not "".join(pieces[-3:]).strip()):
                if pieces:
                    end_line()
                box = _Box(tag, node.get("class", ""), box, hint, len(lines))
                opened.append(node)
            elif hint > _PLAIN and _is_hidden(node):
                walk.skip_subtree()
                continue
            elif tag in ("br", "td", "th"):
                pieces.append(" ")
            if tag in UNSEEN:
                walk.skip_subtree()
                continue
            text = node.text
        else:
            links -= tag == "a" and "href" in node.attrib
            if opened and opened[-1] is node and box.parent:
                if pieces:
                    end_line()
                opened.pop()
                box.end = len(lines)
                if box.end > box.start:
                    boxes.append(box)
                box = box.parent
            text = node.tail
        if text and (pieces or not text.isspace()):
            pieces.append(text)
            if links:
                linked += len("".join(text.split()))
    return lines, boxes


def _hint(node: Element, tag: str) -> int:
    if tag in ("html", "body", "main"):
        return _PLAIN
    hint = _ASIDE if tag in _BOILERPLATE_TAGS else _PLAIN
    if tag == "figure" and any(inner.tag in _FIGURE_TEXT for inner in islice(node.iter(), 20)):
        hint = _PLAIN
    for name, value in node.items():
        if name in ("class", "id", "role", "itemprop"):
            if name != "id" or tag != "section" or value in _FOREIGN:  # a section's id often spells its heading
                hint = max(hint, _hint_of_names(value[:300]))
        elif name == "hidden" or (name == "style" and _HIDDEN.search(value)):
            hint = max(hint, _ASIDE)
    return hint


def _is_hidden(node: Element) -> bool:
    """A class such as `d-none d-md-inline` hides it only on small screens."""
    names = classes(node)
    by_class = not _HIDDEN_CLASSES.isdisjoint(names) and not any(name.endswith(("inline", "block")) for name in names)
    return by_class or "hidden" in node.attrib or bool(_HIDDEN.search(node.get("style", "")))


@lru_cache(maxsize=20_000)
def _hint_of_names(value: str) -> int:
    hints = set(map(_hint_of_name, value.split()))
    return _ARTICLE if _ARTICLE in hints else max(hints, default=_PLAIN)


@lru_cache(maxsize=20_000)
def _hint_of_name(name: str) -> int:
    found = [word.lower() for word in _WORD.findall(name)]
    # "tag-social" and "has-sidebar" describe the content, not the element, and a quoted post is part of the text.
    if name.startswith(("tag-", "category-", "has-", "with-", "no-")) or _EMBEDDED.intersection(found):
        return _PLAIN
    if "".join(found) in _CONTENT:
        return _ARTICLE
    if _FOREIGN.intersection(found):
        return _APART
    return _ASIDE if _BOILERPLATE.intersection(found) or name in _HIDDEN_CLASSES else _PLAIN


def _set_aside(lines: list[_Line], boxes: list[_Box]) -> None:
    """Mark the lines in boilerplate. A boilerplate hint is ignored on a box that holds most of the prose."""
    prose = [line.prose for line in lines]
    heading = next((box for box in boxes if box.tag == "h1" and lines[box.start].linked < 1), None)
    articles = [box for box in boxes if box.hint == _ARTICLE]
    for hint, share in ((_APART, 0.95), (_ASIDE, 0.5)):
        before = [0, *accumulate(0 if line.aside else size for line, size in zip(lines, prose, strict=True))]
        article = max(articles, key=lambda box: before[box.end] - before[box.start], default=None)
        done = len(lines)
        for box in reversed(boxes):
            if box.hint != hint or box.start >= done:
                continue
            held = (before[box.end] - before[box.start]) / (before[-1] or 1)
            central = any(inner and box.start <= inner.start and inner.end <= box.end for inner in (heading, article))
            if held <= (0.2 if central else share):
                done = box.start
                for line in lines[box.start : box.end]:
                    line.aside = True


def _densest(lines: list[_Line], prose: list[float], boxes: list[_Box]) -> _Box:
    for line, size in zip(lines, prose, strict=True):
        line.box.score += size
    for box in boxes:
        if parent := box.parent:
            wraps = (parent.start, parent.end) == (box.start, box.end)
            parent.score += box.score * (1 if wraps or box.end - box.start == 1 else _DECAY)
    return max(boxes, key=lambda box: box.score * (1.5 if box.hint == _ARTICLE else 1))


def _grow(box: _Box, lines: list[_Line], prose: list[float]) -> _Box:
    styles = Counter[tuple[str, ...]]()
    for n in range(box.start, box.end):
        styles[lines[n].style] += int(prose[n])
    usual = styles.most_common(1)[0][0]
    rows = list(zip(lines, prose, strict=True))
    good = [0, *accumulate(prose)]
    alike = [0, *accumulate(size if size and line.style == usual else 0 for line, size in rows)]
    clutter = [0, *accumulate(0 if size or line.aside else len(line.text) for line, size in rows)]
    outer = box.parent
    while outer and outer.parent:
        held = good[box.end] - good[box.start]
        gain, cost, continued = (
            sums[outer.end] - sums[outer.start] - sums[box.end] + sums[box.start] for sums in (good, clutter, alike)
        )
        continues = bool(usual[1] or usual[3]) and continued > 0.6 * gain and gain > cost
        short = held < 10 * _PROSE and cost < held and outer.tag != "html"
        if continues or short or (gain - 2 * cost > _GROWTH * held and box.hint != _ARTICLE):
            box = outer
        if outer.tag in ("article", "main"):
            break
        outer = outer.parent
    return box
