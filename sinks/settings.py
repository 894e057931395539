"""Where tables are kept, and how much memory they may use."""

from typing import Annotated

import msgspec

from topics.settings import Section


class StorageSettings(Section, frozen=True):
    section = "storage"

    data: str = "molva-data"
    memory_mb: Annotated[int, msgspec.Meta(ge=32)] = 512  # for the tables of one process; the search index adds to it
