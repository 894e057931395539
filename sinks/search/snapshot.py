"""The index and the documents that one search reads, both as of the same commit."""

from typing import NamedTuple

from processors.state.table import Table
from sinks.search.index.index import Index
from sinks.search.records import Type
from sinks.search.rules import IndexRules
from sinks.search.stored import StoredRecords
from sinks.search.understanding.synonyms import Synonyms


class Snapshot(NamedTuple):
    rules: IndexRules
    synonyms: Synonyms
    indexes: dict[Type, Index]
    postings: Table
    stored: StoredRecords
    building: str | None  # the name of the next generation
