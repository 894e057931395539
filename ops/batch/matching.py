"""Reading objects and mentions from files, and linking them."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from ops.batch.records import read_newest
from ops.files.progress import activity
from ops.files.reader import Rejections, read_rows
from processors.matching.batch import Batch, no_collection
from processors.rules import RuleSet
from topics.errors import Refused
from topics.objects import Mention, Object, read_mention
from topics.validation.fields import public_id


def read_objects(path: str, rejections: Rejections, args: Namespace | None = None) -> list[Object]:
    with no_collection():
        records = [c.record for c in read_newest(path, "objects", rejections, args) if isinstance(c.record, Object)]
    return [of_kind(record, args) for record in records]


def of_kind(record: Object, args: Namespace | None) -> Object:
    """`--kind` takes the place of the default kind."""
    kind = getattr(args, "kind", None)
    return replace(record, kind=kind) if kind and record.kind == "company" else record


def read_mentions(path: str, rejections: Rejections, args: Namespace | None = None) -> Iterator[tuple[str, Mention]]:
    """A row's `id` is its own, not its object's."""
    for line, row in read_rows(path, "mentions", rejections, args):
        try:
            key = public_id({"id": line} | row)
            fields = {name: value for name, value in row.items() if name not in ("id", "source", "updated_at")}
            mention = read_mention({"kind": getattr(args, "kind", None), "name": fields.get("text")} | fields)
        except Refused as refusal:
            rejections.add(path, line, refusal.detail.replace("object.", "").replace("an id or a name", "a name"))
        else:
            yield key, mention


def fitted(records: Sequence[Object], rules: RuleSet) -> tuple[Batch, dict[str, str]]:
    """The catalog as a clustering run would leave it, and the head of each record."""
    with no_collection(), activity(lambda: f"clustering {len(records):,} records"):
        batch = Batch(records, rules).fit()
        return batch, batch.heads()


def link_rows(
    records: Sequence[Object], mentions: Iterator[tuple[str, Mention]], rules: RuleSet
) -> Iterator[dict[str, Any]]:
    batch, heads = fitted(records, rules)
    for key, mention in mentions:
        head, score = batch.link(mention, heads)
        yield {"id": key, "object_id": head, "score": score}
