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
    pending_bytes: Annotated[int, msgspec.Meta(ge=1024)] = 256 * 2**20  # of all request bodies under way
    checkpoint: str = ""  # a file, or another replica's URL, from which an empty data directory is filled


class AccessSettings(Section, frozen=True):
    section = "access"

    keys_file: str = "molva-keys.json"  # once it exists, every call needs a key
    open: bool = False  # listen beyond loopback even with no keys
    hosts: list[str] = msgspec.field(default_factory=list)  # names, beside localhost, to answer to with no keys
