"""Keeping copies of one record from filling the blocks that find it.

Records with the same copy key are copies. Under each blocking key only two of them are indexed, the representatives.
Every other copy is compared with those two alone, so any number of copies costs linear time.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from processors.matching.blocking.blocks import is_pair_key
from topics.packing import digest

# With a single one, a mention could not tell that copies which do not match each other are several clusters.
REPRESENTATIVES = 2


class Placement(NamedTuple):
    indexed: list[int]  # the keys under which the record is found
    withheld: list[int]  # the keys under which representatives are indexed instead of it
    representatives: list[str]  # the representatives with which it is compared


def place_copies(copies: Mapping[str, Collection[int]]) -> dict[str, Placement]:
    """Choose the representatives among copies, given each one's keys. The result does not depend on input order."""
    holders, placements = defaultdict[int, list[str]](list), {}
    # The fullest records come first. A hash breaks ties, so that ids in descending order do not keep replacing them.
    for member in sorted(copies, key=lambda member: (-len(copies[member]), digest(member.encode()), member)):
        indexed, withheld, representatives = [], [], set[str]()
        for key in sorted(copies[member]):
            if len(found := holders[key]) < REPRESENTATIVES:
                found.append(member)
                indexed.append(key)
            else:
                withheld.append(key)
                if is_pair_key(key):
                    representatives.update(found)
        placements[member] = Placement(indexed, withheld, sorted(representatives))
    return placements
