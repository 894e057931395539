"""Messages framed by a Schema Registry: a zero byte, the schema's id, and then JSON, Avro or Protobuf."""

from functools import lru_cache
from typing import TYPE_CHECKING

import orjson
from msgspec.structs import replace

from topics.errors import Refused
from topics.settings import KafkaSettings
from topics.topic import Message

if TYPE_CHECKING:
    from topics.kafka.deserializers import Deserializers

HEADER_BYTES = 5


def as_json(data: bytes, kafka: KafkaSettings) -> bytes:
    """A key or a value as JSON, if it is framed. Raises Unavailable while the registry does not answer."""
    if data[:1] != b"\0" or len(data) <= HEADER_BYTES:
        return data
    if kafka.schema_registry:
        return _deserializers(orjson.dumps({"url": kafka.schema_registry} | kafka.schema_registry_client)).read(data)
    if data[HEADER_BYTES:].startswith(b'{"'):  # JSON can be read without its schema
        return data[HEADER_BYTES:]
    raise Refused("unknown_schema", "it is framed by a Schema Registry; name that in kafka.schema_registry")


def unframed(message: Message, kafka: KafkaSettings) -> Message:
    """A message of an input topic, with JSON as its value."""
    value = message.value
    return replace(message, value=as_json(value, kafka)) if value and value[0] == 0 else message


@lru_cache(maxsize=4)
def _deserializers(config: bytes) -> "Deserializers":
    from topics.kafka.deserializers import Deserializers  # slow to import, and few need it

    return Deserializers(orjson.loads(config))
