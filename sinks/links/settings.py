"""When ranks are computed."""

from typing import Annotated

import msgspec

from topics.settings import Section


class RankSettings(Section, frozen=True):
    section = "rank"

    # After a change to links, seeds or rules. With 0, generations are built only on request.
    interval_seconds: Annotated[float, msgspec.Meta(ge=0)] = 60
    # Of the time, at most, goes to building, so the pauses grow with the graph.
    busy_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.1
