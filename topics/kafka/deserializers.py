"""confluent-kafka's deserializers, one for each schema that a registry holds."""

import base64
import io
from collections.abc import Callable
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any

import orjson
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from topics.errors import MolvaError, Refused, Unavailable

Reader = Callable[[bytes], Any]

_NO_SUCH_SCHEMA = 40403
# Molva checks events by its own rules, and reads by the schema's id, with no subject.
_JSON_OPTIONS = {"validate": False, "subject.name.strategy": lambda context, name: None}


class Deserializers:
    def __init__(self, config: dict[str, Any]) -> None:
        try:
            # The stage tries again by itself, and must not be held up for so long that its group drops it.
            self._client = SchemaRegistryClient({"timeout": 5, "max.retries": 0} | config)
        except (ValueError, TypeError) as error:
            raise MolvaError(f"The settings of kafka.schema_registry are wrong: {error}") from None
        self._reader = lru_cache(maxsize=1000)(self._make_reader)

    def read(self, data: bytes) -> bytes:
        """A framed message as JSON."""
        read = self._reader(schema_id := int.from_bytes(data[1:5]))
        try:
            return orjson.dumps(read(data), default=_plain, option=orjson.OPT_NAIVE_UTC)
        except MemoryError:
            raise Refused("unreadable", f"it claims more data than it has, by schema {schema_id}") from None
        except Exception as error:  # each format's parser has its own
            raise Refused("unreadable", f"it does not fit schema {schema_id}: {error!r}"[:300]) from None

    def _make_reader(self, schema_id: int) -> Any:
        """All requests for a schema are made here, so that a failure of the registry is never taken for a message's."""
        schema = self._ask(lambda: self._client.get_schema(schema_id, fmt="serialized"), f"schema {schema_id}")
        imports = self._imports(schema)
        try:
            if schema.schema_type == "PROTOBUF":
                return _protobuf_reader(imports | {"": schema})
            if schema.schema_type == "JSON":
                return JSONDeserializer(schema, schema_registry_client=self._client, conf=_JSON_OPTIONS)
            return AvroDeserializer(self._client, schema)
        except Exception as error:
            raise Refused("unknown_schema", f"schema {schema_id} cannot be used: {error!r}"[:300]) from None

    def _imports(self, schema: Any) -> dict[str, Schema]:
        """The schemas that one refers to, by name, each after those that it needs. The client keeps them."""
        found: dict[str, Schema] = {}
        for reference in schema.references or ():
            form = "serialized" if schema.schema_type == "PROTOBUF" else None
            fetch = partial(self._client.get_version, reference.subject, reference.version, True, form)
            inner = self._ask(fetch, f"subject {reference.subject}").schema
            found |= self._imports(inner) | {reference.name: inner}
        return found

    def _ask(self, request: Callable[[], Any], what: str) -> Any:
        try:
            return request()
        except Exception as error:  # no answer, a refused password, or a proxy's page
            if isinstance(error, SchemaRegistryError) and error.error_code == _NO_SUCH_SCHEMA:
                raise Refused("unknown_schema", f"the Schema Registry has no {what}") from None
            raise Unavailable(f"The Schema Registry did not give {what}: {str(error)[:200]}") from None


def _protobuf_reader(files: dict[str, Schema]) -> Reader:
    """The deserializer needs a message's class, which is built here from the registry's descriptors."""
    pool = descriptor_pool.DescriptorPool()

    def add_built_in(name: str) -> None:
        """Registries do not store the well-known types, such as Timestamp."""
        known = descriptor_pool.Default().FindFileByName(name)
        for dependency in known.dependencies:
            add_built_in(dependency.name)
        pool.AddSerializedFile(known.serialized_pb)

    for name, schema in files.items():
        file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(schema.schema_str or ""))
        file.name = name or "message.proto"
        for dependency in set(file.dependency) - files.keys():
            add_built_in(dependency)
        pool.Add(file)

    @cache
    def deserializer(indexes: tuple[int, ...]) -> Any:
        names, within = [file.package], file.message_type
        for index in indexes:
            names, within = [*names, within[index].name], within[index].nested_type
        descriptor = pool.FindMessageTypeByName(".".join(filter(None, names)))
        return ProtobufDeserializer(message_factory.GetMessageClass(descriptor))

    def read(data: bytes) -> Any:
        (frame := SchemaId("PROTOBUF")).from_bytes(io.BytesIO(data))
        message = deserializer(tuple(frame.message_indexes or [0]))(data)
        return json_format.MessageToDict(message, preserving_proto_field_name=True)

    return read


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return int(value) if value == int(value) and abs(value) < 2**63 else float(value)
    raise TypeError
