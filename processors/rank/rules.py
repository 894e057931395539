"""The parameters of PageRank, and the thresholds of link farm detection."""

from typing import Annotated

import msgspec

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class FarmRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    min_satellites: Annotated[int, msgspec.Meta(ge=2)]
    target_trust: Share
    satellite_trust: Share
    insularity: Share
    devotion: Share
    cohesion: Share


class RankRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    damping: Annotated[float, msgspec.Meta(gt=0, le=0.99)]
    tolerance: Annotated[float, msgspec.Meta(ge=1e-12, le=1e-2)]
    topic_importance: Share
    anchors: Annotated[int, msgspec.Meta(ge=0, le=100)]
    farms: FarmRules
