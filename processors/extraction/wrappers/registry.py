"""One partition's copy of the active wrappers."""

from functools import cached_property
from typing import Any

import msgspec

from processors.extraction.wrappers.model import Wrapper, listed
from processors.state.table import Tables


class WrapperRegistry:
    def __init__(self, tables: Tables) -> None:
        self._stored = tables.records("wrappers", dict[str, Any])

    @cached_property
    def _wrappers(self) -> dict[str, Wrapper]:
        return {name: msgspec.convert(values, Wrapper) for name, values in self._stored.scan()}

    def put(self, name: str, values: dict[str, Any] | None) -> list[str]:
        """Add, replace or remove a wrapper. Returns the URL patterns that are affected."""
        versions = [self._wrappers.pop(name, None)]
        if values is not None:
            self._wrappers[name] = msgspec.convert(values, Wrapper)
            versions.append(self._wrappers[name])
        self._stored.put(name, values)
        return [pattern for wrapper in versions if wrapper for pattern in listed(wrapper.url)]

    def choose(self, url: str) -> tuple[str, Wrapper] | tuple[None, None]:
        """The wrapper that covers a URL, with its name. Of several, that with the longest pattern."""
        covering = [(fit, name) for name, wrapper in self._wrappers.items() if (fit := wrapper.fit(url))]
        if not covering:
            return None, None
        name = max(covering)[1]
        return name, self._wrappers[name]
