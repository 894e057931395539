"""Where the query service listens, and its limits."""

from typing import Annotated

import msgspec

from topics.settings import Section


class ServiceSettings(Section, frozen=True):
    section = "service"

    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 8080
    body_bytes: Annotated[int, msgspec.Meta(ge=1024)] = 64 * 2**20
    after_seconds: Annotated[float, msgspec.Meta(gt=0)] = 30  # how long a read waits for `after`
