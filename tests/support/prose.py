"""Made-up reviews for the tests of duplicates, moderation and posts."""

import random

from tests.support.world import WORDS


def prose(seed, words=40):
    return " ".join(random.Random(seed).choices(WORDS, k=words))


def day(n):
    return f"2024-01-{n:02}T00:00:00Z"


def state(system, key):
    review = system.find("reviews", key)
    return review and (review["status"], review["duplicate_of"], review["relation"])
