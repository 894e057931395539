"""An undo log, by which a reader sees columns as they were while the writer overwrites them in place."""

from dataclasses import dataclass, field

import numpy as np

from processors.text.tokens import Array


@dataclass
class UndoLog:
    """One version's place in the log. Entries link to later ones, so an entry is freed with its last reader."""

    rows: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    old: dict[str, Array] = field(default_factory=dict)  # by column, what the write that led here found in those rows
    next: "UndoLog | None" = None

    def record(self, rows: Array, old: dict[str, Array]) -> "UndoLog":
        """Call this before overwriting the rows. Returns the new version's place."""
        self.next = UndoLog(rows, old)
        return self.next

    def earlier(self, column: str, present: Array) -> Array:
        """A copy of the start of a column, as of this version."""
        values, later, entry = present.copy(), [], self  # first the copy, so the log covers every write that it saw
        while entry.next:
            entry = entry.next
            later.append(entry)
        for entry in reversed(later):
            if column in entry.old:
                known = entry.rows < len(values)
                values[entry.rows[known]] = entry.old[column][known]
        return values
