"""How the document store packs a review: its values in the order of its fields, without their names."""

from msgspec.structs import asdict, astuple

from processors.state.table import Records, Table
from topics.packing import decoder, pack
from topics.reviews import ReviewDocument


class _Row(ReviewDocument, array_like=True, tag=False):
    pass


_read_row = decoder(_Row).decode


class ReviewRows(Records[ReviewDocument]):
    """The names would take as many bytes as a typical text. A change to the fields needs a new `layout` of the sink."""

    def __init__(self, table: Table) -> None:
        super().__init__(table, ReviewDocument)
        self.encode = lambda review: pack(astuple(review))
        self.decode = lambda row: ReviewDocument(**asdict(_read_row(row)))
