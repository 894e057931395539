"""The index rules of a running service, which follow their file."""

import logging
import time

from sinks.search.rules import load_rules
from topics.errors import MolvaError

log = logging.getLogger(__name__)

RULES_SECONDS = 5.0


class RulesFile:
    """A file that has become wrong leaves the last good rules in force, and sets `error`."""

    def __init__(self, path: str) -> None:
        self._path, self._checked = path, time.monotonic()
        self.rules, self.synonyms = load_rules(path)
        self.error: str | None = None

    def reread(self) -> bool:
        """Read the file again if that is due, and say whether it was."""
        if not self._path or time.monotonic() - self._checked < RULES_SECONDS:
            return False
        self._checked = time.monotonic()
        try:
            (self.rules, self.synonyms), self.error = load_rules(self._path), None
        except MolvaError as error:
            if str(error) != self.error:
                log.error("%s The index keeps the rules that it has.", error)
            self.error = str(error)
        return True
