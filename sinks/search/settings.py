"""The index rules in use, and the limits of a search."""

from typing import Annotated

import msgspec

from topics.settings import Section


class SearchSettings(Section, frozen=True):
    section = "search"

    rules: str = ""  # a TOML file of index rules, or a folder of them, laid over the built-in ones
    seconds: Annotated[float, msgspec.Meta(gt=0)] = 10  # for one search, its wait for a thread included
    purge_seconds: Annotated[float, msgspec.Meta(ge=0)] = 3600  # how long a deleted document's postings may linger
