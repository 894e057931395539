"""CSS and XPath on a page, and dotted paths in JSON."""

from functools import lru_cache
from typing import Any

from cssselect import HTMLTranslator, SelectorError
from lxml import etree


@lru_cache(maxsize=4096)
def compile_selector(selector: str) -> Any:
    """XPath if it starts as only XPath does, and else CSS. Raises ValueError."""
    is_xpath = selector == "." or selector.startswith(("/", "./", "..", "(", "@", "xpath:"))
    try:
        path = selector.removeprefix("xpath:") if is_xpath else HTMLTranslator().css_to_xpath(selector, "descendant::")
        compiled = etree.XPath(path, regexp=False, smart_strings=False)
        compiled(etree.Element("html"))
    except (SelectorError, etree.XPathError) as error:
        raise ValueError(f"{selector!r} is not valid {'XPath' if is_xpath else 'CSS'}: {error}") from None
    return compiled


def select_html(scope: Any, selector: str) -> list[Any]:
    """Elements or, from XPath, also texts and numbers."""
    try:
        found = compile_selector(selector)(scope)
    except etree.XPathError:  # an unknown function in a predicate shows only once the predicate runs
        return []
    return found if isinstance(found, list) else [found]


def select_json(scope: Any, path: str) -> list[Any]:
    """The values at a path such as `data.reviews` or `photos.0.url`. Lists on the way are opened."""
    found = [scope]
    for step in filter(None, path.removeprefix("$").split(".")):
        if step.isdecimal():
            found = [v[int(step)] for v in found if isinstance(v, list) and int(step) < len(v)] or _step(found, step)
        else:
            found = _step(found, step)
    return [value for value in _opened(found) if value is not None]


def _step(values: list[Any], step: str) -> list[Any]:
    tables = [value for value in _opened(values) if isinstance(value, dict)]
    return [inner for table in tables for inner in (table.values() if step == "*" else [table.get(step)])]


def _opened(values: list[Any]) -> list[Any]:
    return [inner for value in values for inner in (value if isinstance(value, list) else [value])]
