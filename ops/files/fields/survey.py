"""What a file has shown of its columns and ratings so far."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ops.files.fields.columns import Columns, quoted
from ops.files.fields.vocabulary import fold
from topics.errors import MolvaError

_MAX_COLUMNS = 1000


class Survey:
    """Collects the columns of all records, since in JSON and XML each record has its own."""

    def __init__(self, columns: Columns, make_ids: bool) -> None:
        self._columns, self._implied = columns, ["id"] if make_ids else []
        self._read_as: dict[str, str | None] = {}  # a column's field, or None if it is left over
        self._unmatched = {fold(column): column for column in columns.mapped}
        self._fits = False  # some record has all the fields that are needed
        self._lacking = ""

    @property
    def in_doubt(self) -> bool:
        """Whether `check` would stop the command if the file ended here."""
        return not self._fits or bool(self._unmatched)

    def check_header(self, header: Sequence[str], paths: Sequence[str]) -> None:
        """Stop at a table's header if its rows cannot settle the doubt, whatever `paths` lead to."""
        offered = [*header, *paths]
        present = set(map(fold, offered))
        self._stop_for([column for name, column in self._unmatched.items() if name not in present], header)
        if lacking := self._columns.lacking([*self._columns.assign(offered), *self._implied]):
            raise MolvaError(self._columns.advice(lacking, header))

    def add(self, header: Sequence[str], names: Sequence[str]) -> None:
        for column, name in zip(header, names, strict=True):
            self._unmatched.pop(fold(column), None)
            field = name if name in self._columns.fields or column in self._columns.mapped else None
            if not self._read_as.get(column) and len(self._read_as) < _MAX_COLUMNS:
                self._read_as[column] = field
        lacking = self._columns.lacking([*names, *self._implied])
        self._fits |= not lacking
        self._lacking = self._lacking or lacking or ""

    def check(self) -> None:
        """Call it at the end of the file."""
        if self._lacking or self._fits:
            self._stop_for(list(self._unmatched.values()), list(self._read_as))
            if not self._fits:
                raise MolvaError(self._columns.advice(self._lacking, list(self._read_as)))

    def report(self, note: Callable[[str], None]) -> None:
        sources = defaultdict(list)
        for column, field in self._read_as.items():
            sources[field].append(column)
        left = [column.removeprefix("attributes.") for column in sources.pop(None, ())]
        if read := [
            f"{field}" if found == [field] else f"{field} from {_both(found)}" for field, found in sources.items()
        ]:
            note(f"read {', '.join(read)}")
        if left:
            note(f"left over{', and kept as attributes' if self._columns.holds_events else ''}: {quoted(left, 50)}")

    def _stop_for(self, unmatched: list[str], header: Sequence[str]) -> None:
        if unmatched:
            raise MolvaError(
                f"--map names {quoted(unmatched)}, which matches nothing in its columns ({quoted(header)})"
            )


def _both(columns: list[str]) -> str:
    return " and ".join(repr(column[:60]) for column in columns[:5])
