"""When clustering runs start by themselves."""

from typing import Annotated

import msgspec

from topics.settings import Section


class ClusteringSettings(Section, frozen=True):
    section = "clustering"

    first_run_records: Annotated[int, msgspec.Meta(ge=0)] = 2000  # of a catalog; 0 starts no run by size
    every_hours: Annotated[float, msgspec.Meta(ge=0)] = 0  # 0 starts none; periods count from midnight UTC, 1970
    scopes: list[str] = msgspec.field(default_factory=list)  # as "TR" or "RU/Татарстан"; empty is every catalog
