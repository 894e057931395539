from processors.state.table import Tables
from sinks.documents.review_rows import ReviewRows
from sinks.documents.sink import DocumentSink
from topics.objects import Mention
from topics.packing import digest, pack
from topics.reviews import Aspect, Moderation, ReviewDocument


def test_a_review_comes_back_as_it_was_stored():
    rows = ReviewRows(Tables().table("reviews"))
    review = ReviewDocument(
        id="a",
        text="Тёплый хлеб",
        object=Mention(name="Lantern"),
        attributes={"visit": {"guests": 2}},
        moderation=Moderation(action="hide", reason="off topic"),
        aspects=[Aspect("food", "positive")],
    )
    rows.put("a", review)
    assert rows.get("a") == review
    assert list(rows.scan()) == [("a", review)]


def test_the_fields_of_a_review_change_only_with_the_layout():
    """If this fails, raise `layout` so that replicas store their reviews again, and then mend the pin."""
    assert (DocumentSink.layout, f"{digest(pack(ReviewDocument.__struct_fields__)):016x}") == (4, "9688812e8d736cc0")
