import random

import pytest

from streams.runtime.error_limit import LEAST, WINDOW, ErrorLimit, TooManyErrors


def let_through(limit, outcomes, rng):
    """How many failures are admitted before the stage waits, or None if it never does."""
    start = 0
    while batch := outcomes[start : start + rng.choice((1, 1, 7, 300))]:
        try:
            limit.admit("reviews", len(batch), {n: it for n, it in enumerate(batch) if it is not None}, "")
        except TooManyErrors:
            return sum(it is not None for it in outcomes[:start])
        start += len(batch)
    return None


@pytest.mark.parametrize("seed", range(10))
def test_a_fault_on_every_event_stops_the_stage_whatever_the_batches(seed):
    rng = random.Random(seed)
    assert let_through(ErrorLimit(0.5), list(range(2000)), rng) < LEAST
    assert let_through(ErrorLimit(0.5), [None] * 5000 + list(range(2000)), rng) <= WINDOW
    assert let_through(ErrorLimit(1), list(range(2000)), rng) is None


@pytest.mark.parametrize("seed", range(10))
def test_one_event_sent_again_and_again_or_a_minority_of_events_stops_nothing(seed):
    rng = random.Random(seed)
    assert let_through(ErrorLimit(0.5), [7] * 2000, rng) is None
    assert let_through(ErrorLimit(0.5), [n if n % 3 == 0 else None for n in range(5000)], rng) is None
