"""Any answer as XML, with the same names and nesting as its JSON."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

import msgspec

_NAME = re.compile(r"(?!xml)[a-z_][a-z0-9_.-]*", re.IGNORECASE | re.ASCII)
_FORBIDDEN = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")  # XML 1.0 cannot even escape these


def to_xml(root: str, value: object, namespace: str = "") -> bytes:
    """A list's items are <i>, as in RFC 9457. A key that is no XML name gives <entry key="...">."""
    plain = msgspec.json.decode(msgspec.json.encode(value))
    body = "".join(_element(root, f" xmlns={quoteattr(namespace)}" if namespace else "", plain))
    return ('<?xml version="1.0" encoding="UTF-8"?>\n' + _FORBIDDEN.sub("\ufffd", body)).encode()


def _element(name: str, attributes: str, value: object) -> Iterator[str]:
    if value is None:
        yield f'<{name}{attributes} null="true"/>'
        return
    yield f"<{name}{attributes}>"
    if isinstance(value, dict):
        for key, inner in value.items():
            tag, own = (key, "") if _NAME.fullmatch(key) else ("entry", f" key={quoteattr(key)}")
            yield from _element(tag, own, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _element("i", "", inner)
    else:
        yield escape(value, {"\r": "&#13;"}) if isinstance(value, str) else str(value).lower()
    yield f"</{name}>"
