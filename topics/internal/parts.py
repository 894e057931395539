"""Parts: the pieces into which normalize splits a record, and from which assemble makes its document."""

import msgspec

from topics.events import Kind
from topics.packing import pack

RECORD = "record"
"""The role of the part that carries the record itself."""

Awaited = tuple[tuple[str, int, int], ...]


class Part(msgspec.Struct, array_like=True, gc=False):
    """What one sender has to say about one record. A later part from it replaces the earlier one."""

    kind: Kind
    id: str
    role: str  # names the type of the body, as in "sketch"
    sender: int  # the partition that it came from
    stamp: int  # ties an answer to the part that asked for it
    body: bytes | None  # None takes the part back
    awaits: Awaited = ()  # role, sender and stamp of answers due

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    def answer(self, sender: int, body: object) -> "Part":
        """A stage's answer to this part. An answer to a part that was taken back takes back the last answer."""
        return Part(self.kind, self.id, self.role, sender, self.stamp, None if self.body is None else pack(body))
