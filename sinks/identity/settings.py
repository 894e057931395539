"""When clustering runs start by themselves."""

from typing import Annotated

import msgspec

from topics.settings import Section


class ClusteringSettings(Section, frozen=True):
    section = "clustering"

    every_hours: Annotated[float, msgspec.Meta(ge=0)] = 0  # 0 starts none; periods count from midnight UTC, 1970
    scopes: list[str] = msgspec.field(default_factory=list)  # as "TR" or "RU/Татарстан"; empty is every catalog
