"""All that one search reads, as of one moment."""

from typing import NamedTuple

from processors.state.table import Table
from sinks.search.index.index import Index
from sinks.search.records import Type
from sinks.search.rules import IndexRules
from sinks.search.stored import Stored


class Snapshot(NamedTuple):
    rules: IndexRules
    indexes: dict[Type, Index]
    postings: Table
    stored: Stored
    building: str | None  # the name of the next generation
