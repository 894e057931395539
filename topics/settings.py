"""How a package declares its settings, and those of Kafka."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec

from topics.errors import MolvaError


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table of the settings file. Subclasses live in modules named `settings`."""

    section: ClassVar[str]


S = TypeVar("S", bound=Section)


class Settings:
    """The values that a user gave, by section, typed when a package asks for its own."""

    def __init__(self, values: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self.values = {name: dict(section) for name, section in (values or {}).items()}

    def get(self, section: type[S]) -> S:
        try:
            return msgspec.convert(self.values.get(section.section, {}), section, strict=False)
        except msgspec.ValidationError as error:
            raise MolvaError(f"The [{section.section}] settings are wrong: {error}.") from None

    def overlay(self, **sections: Mapping[str, Any]) -> "Settings":
        """These settings with some values replaced. None leaves a value as it is."""
        values = dict(self.values)
        for name, given in sections.items():
            values[name] = {**values.get(name, {}), **{k: v for k, v in given.items() if v is not None}}
        return Settings(values)


class KafkaSettings(Section, frozen=True):
    section = "kafka"

    brokers: str = ""
    prefix: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9._-]+$")] = "molva"
    partitions: Annotated[int, msgspec.Meta(ge=1, le=1024)] = 2
    replication_factor: Annotated[int, msgspec.Meta(ge=-1)] = -1  # -1 takes the brokers' default
    message_bytes: Annotated[int, msgspec.Meta(ge=500_000, le=100_000_000)] = 16 * 2**20
    client: dict[str, str | int | bool] = {}  # librdkafka's properties, such as those of TLS and SASL
    token_provider: str = ""  # MODULE:FUNCTION, which gives tokens for SASL/OAUTHBEARER
    topic: dict[str, str | int] = {}  # topic properties that replace Molva's; an empty one is left out
    schema_registry: str = ""  # its URL, for framed messages on input and imported topics
    schema_registry_client: dict[str, str | int | bool] = {}  # its client's properties, such as basic.auth.user.info

    def name(self, short: str) -> str:
        """The full name of a topic, a group or a transactional id."""
        return f"{self.prefix}.{short}"

    @property
    def record_bytes(self) -> int:
        """The largest key and value that fit in one message, framing aside."""
        return self.message_bytes - 1024

    @property
    def event_bytes(self) -> int:
        """The largest input event: a stage must be able to log it along with its own notes."""
        return self.message_bytes - 32 * 1024
