"""Taking input events to the partition that owns their record."""

from collections.abc import Sequence

from streams.stage import Context
from topics.events import Change
from topics.topic import Topic


def keep_own(context: Context, changes: Sequence[Change], inbox: Topic[Change]) -> list[Change]:
    """The changes that belong to this partition. The rest go to theirs, which is why producers need no key."""
    own = []
    for change in changes:
        if (partition := context.partition_of(change.id)) == context.partition:
            own.append(change)
        else:
            context.send_to(inbox, partition, change)
    return own
