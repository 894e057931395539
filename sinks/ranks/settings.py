"""When ranks are computed."""

from typing import Annotated

import msgspec

from topics.settings import Section


class RankSettings(Section, frozen=True):
    section = "rank"

    # How often a replica checks for changes to links, seeds or rules. With 0, ranks are computed only on request.
    interval_seconds: Annotated[float, msgspec.Meta(ge=0)] = 60
    # The largest share of the time that scheduled generations take, so the pauses grow with the graph.
    busy_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.1
