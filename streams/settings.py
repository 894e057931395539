"""How a worker takes part in the cluster."""

from typing import Annotated

import msgspec

from topics.settings import Section


class WorkerSettings(Section, frozen=True):
    section = "worker"

    stages: list[str] = msgspec.field(default_factory=list)  # empty runs them all
    member: str = ""  # a lasting name in the consumer groups, which lets a restart skip the group time-out
    metrics_port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0  # 0 serves none
    batch_messages: Annotated[int, msgspec.Meta(ge=1)] = 5000
    batch_bytes: Annotated[int, msgspec.Meta(ge=1)] = 4 * 2**20
    max_error_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5  # of processor errors, past which a stage waits
