"""The result types of ranking. They are separate so that serving them does not import SciPy."""

import msgspec


class Farm(msgspec.Struct, frozen=True):
    """The evidence against one farm."""

    target: str
    satellites: int
    examples: list[str]
    trust: float  # the target's TrustRank over its rank with the farm; 1 is the average
    insularity: float  # the share of the links into the satellites that come from the farm
    cohesion: float  # the mean share of a satellite's links that stay in the farm
    lift: float = 1  # the target's rank with the farm, over its rank without


def rounded(value: float) -> float:
    """Round to the digits that the convergence tolerance supports."""
    return float(f"{value:.5g}")
