"""How often the archive is written, and how large its files grow."""

from typing import Annotated

import msgspec

from topics.settings import Section


class ArchiveSettings(Section, frozen=True):
    section = "archive"

    flush_seconds: Annotated[float, msgspec.Meta(ge=0)] = 300
    file_bytes: Annotated[int, msgspec.Meta(ge=1)] = 64 * 2**20  # before compression; an edit rewrites a whole file
