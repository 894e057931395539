"""The ways in which things go wrong, each with its own remedy."""


class MolvaError(Exception):
    """Something that only a person can mend. The message is one sentence for them, shown without a traceback."""


class Refused(Exception):
    """A bad event. It is rejected or dead-lettered, and everything else goes on."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason  # one of a few fixed words, fit for a metric label
        self.detail = detail


class Unavailable(Exception):
    """Kafka or the disk failed. The work is retried, never dead-lettered."""


class Damaged(Unavailable):
    """A store's files are corrupt. It is emptied when it is next opened, and filled again from Kafka."""
