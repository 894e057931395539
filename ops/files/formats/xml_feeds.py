"""XML feeds of repeated records, such as Google's product reviews and Yandex's companies."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from lxml import etree

from ops.files.fields.rows import RowMaker
from ops.files.formats.opening import Input
from ops.files.formats.tables import Entry
from processors.extraction.dom import Element
from topics.errors import MolvaError
from topics.validation.json_values import MAX_DEPTH

_BLOCK = 256 * 1024
_RECORD_DEPTH = 5  # how far below the root records are looked for
_LANGUAGE = ("lang", "{http://www.w3.org/XML/1998/namespace}lang")
_NO_DTD = re.compile(rb"[^<]*+(?:(?:<\?.*?\?>|<!--.*?-->)\s*+)*+<[^!?]", re.DOTALL)  # the prolog, and then the root

Path = tuple[str, ...]


def xml_entries(source: Input, encoding: str | None, maker: RowMaker) -> Iterator[Entry]:
    """The records are the elements that fill most fields, among those at the start of the file."""
    stream = io.BufferedReader(source)
    start = stream.read(_BLOCK)
    start = start.lstrip() if b"\0" not in start else start
    if not _NO_DTD.match(start.replace(b"\0", b"")):
        raise MolvaError("it has a DTD, which could define entities of any size; remove its <!DOCTYPE>")
    try:
        wanted = _record_path(start, encoding, maker)
        for path, element in _ended(chain([start], iter(lambda: stream.read(_BLOCK), b"")), encoding, whole=True):
            if path == wanted and (record := _members(element)):
                yield element.sourceline, tuple(record), list(record.values())
            if 1 < len(path) <= len(wanted) or path[: len(wanted)] != wanted:
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
    except (etree.XMLSyntaxError, LookupError) as error:
        raise MolvaError(f"it is not well-formed XML: {getattr(error, 'msg', error)}") from None


def _record_path(start: bytes, encoding: str | None, maker: RowMaker) -> Path:
    fields, counts = dict[Path, int](), Counter[Path]()
    for path, element in _ended(iter([start]), encoding, whole=False):
        if len(path) <= _RECORD_DEPTH and (len(element) or element.attrib):
            counts[path] += 1
            if counts[path] <= 20:
                record = _members(element)
                fields[path] = max(fields.get(path, 0), maker.recognised(tuple(record), list(record.values())))
    # A feed's own title and link may fill as many fields as a record does, but only records repeat.
    return max(fields, key=lambda path: (fields[path] * min(counts[path], 2), -len(path)), default=("",))


def _ended(blocks: Iterator[bytes], encoding: str | None, *, whole: bool) -> Iterator[tuple[Path, Element]]:
    """Each element as it ends, with the names from the root down to it."""
    parser = etree.XMLPullParser(
        ("start", "end"), encoding=encoding, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    path: Path = ()
    for block in blocks:
        parser.feed(block)
        for event, element in parser.read_events():
            if event == "end":
                yield path, element
                path = path[:-1]
            elif len(path := (*path, _name(element.tag))) > MAX_DEPTH:
                raise MolvaError(f"it is nested more than {MAX_DEPTH} deep")
    if whole:
        parser.close()


def _members(element: Element) -> dict[str, Any]:
    """An element's attributes and children by name, as JSON would have them.

    A repeated name gives a list, but the same text in a further language gives `name:en`. The attributes of an
    element with text stand beside it, as `name@attribute`.
    """
    found: dict[str, list[Any]] = {_name(key): [value] for key, value in element.items() if "XMLSchema" not in key}
    languages: dict[str, str | None] = {}
    for child in element.iterchildren(etree.Element):
        name, attributes = _name(child.tag), dict(child.attrib)
        if name in ("field", "column") and "name" in attributes:  # as databases dump their rows
            name = attributes.pop("name")
        own_text = (child.text or "").strip() or any((inner.tail or "").strip() for inner in child)
        if not own_text:
            value = _members(child) if len(child) or attributes.keys() - _LANGUAGE else None
            found.setdefault(name, []).append(value or None)
            continue
        language = next(filter(None, [attributes.pop(key, None) for key in _LANGUAGE]), None)
        if languages.setdefault(name, language) != language:
            name = f"{name}:{language}"
        found.setdefault(name, []).append("".join(_texts(child)).strip())
        for key, value in attributes.items():
            found.setdefault(f"{name}@{_name(key)}", []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}


def _texts(element: Element) -> Iterator[str]:
    yield "\n" if _name(element.tag) in ("br", "p") else ""
    yield element.text or ""
    for child in element.iterchildren(etree.Element):
        yield from _texts(child)
        yield child.tail or ""


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]
