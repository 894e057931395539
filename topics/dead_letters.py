"""What is kept of an event that could not be processed."""

import msgspec

PAYLOAD_BYTES = 256 * 1024
IMPORT_STAGE = "import"
"""The stage named by a letter from a user's own topic, which is read outside the graph."""

ERASED = "erased"
"""The reason of a letter that has no payload, since an erasure covers its review."""


class DeadLetter(msgspec.Struct, kw_only=True):
    stage: str
    topic: str
    partition: int
    offset: int
    timestamp: int  # when Kafka received the message, in milliseconds
    reason: str
    detail: str
    payload: bytes  # a message that would replay the event, in base64
    truncated: bool  # the payload is only a prefix
