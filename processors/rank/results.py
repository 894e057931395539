"""What ranking reports, apart from the arithmetic, so that serving it needs no SciPy."""

import msgspec


class Farm(msgspec.Struct, frozen=True):
    """The evidence against one farm."""

    target: str
    satellites: int
    examples: list[str]
    trust: float  # of the target, for its rank with the farm; 1 is the average
    insularity: float  # the share of the links into the satellites that come from the farm
    cohesion: float  # the mean share of a satellite's links that stay in the farm
    lift: float = 1  # the target's rank with the farm, over its rank without


def rounded(value: float) -> float:
    """As many digits as the tolerance vouches for."""
    return float(f"{value:.5g}")
