"""The partitions of the match stage that a mention, or a decision on a pair, must reach."""

from collections.abc import Iterator

from msgspec.structs import replace

from processors.matching.catalog import catalog_of, catalogs_of_mention, company_catalog, kind_of, with_country
from processors.records.histories import earlier_records
from streams.records.channels import Outgoing, request
from streams.stage import Context
from topics.catalogue import INBOX
from topics.events import Change
from topics.internal.requests import UNSOLICITED, Lineage, PeerRequest
from topics.objects import Mention, Object

COMPANIES, OTHERS = "companies", "others"


class Catalogs:
    """Knows which partitions of the match stage hold companies, and which hold other kinds of object.

    A request that does not say which catalog it concerns is *open*, and goes to those partitions alone. The owner that
    first sends such an object to a partition tells the other owners, and they send their open requests there too.
    """

    HOLDERS = "catalog-holders"

    def __init__(self, context: Context) -> None:
        self._context, self._rows = context, context.tables.sets(self.HOLDERS)
        self._holders = {sort: set(map(int, self._rows.members(sort))) for sort in (COMPANIES, OTHERS)}
        self.open = context.tables.table("open")  # the keys of the records that have had an open request

    def object_request(self, change: Change) -> Outgoing | None:
        """A deleted object is still sent, as its last version, so that the match stage finds what it leads to."""
        context, deleted = self._context, not isinstance(change.record, Object)
        versions = [change.record] if isinstance(change.record, Object) else []
        versions += earlier_records(change) if change.history else ()
        if not versions:
            return None
        # Without its date, a record that a daily feed repeats makes the same request and goes no further.
        record, *earlier = (replace(with_country(version, context.rules), updated_at=None) for version in versions)
        sort, holder = COMPANIES if record.kind == "company" else OTHERS, context.partition_of(catalog_of(record))
        if holder not in self._holders[sort]:
            self._holders[sort].add(holder)  # the row is written when the announcement comes back
            news = PeerRequest("object", f"{sort}/{holder}", "holder", context.partition, UNSOLICITED, b"")
            for partition in range(context.partitions):
                context.send_to(INBOX, partition, news)
        return request("object", Lineage(record, earlier, deleted) if earlier or deleted else record, [holder])

    def note_holder(self, news: PeerRequest) -> bool:
        """Returns whether it is new."""
        sort, _, holder = news.id.partition("/")
        if holder in self._rows.members(sort):
            return False
        self._rows.add(sort, holder)
        self._holders[sort].add(int(holder))
        return True

    def mention_request(self, key: str, mention: Mention) -> Outgoing:
        if catalogs := catalogs_of_mention(mention):
            return request("mention", mention, sorted(set(map(self._context.partition_of, catalogs))))
        self.open.put(key.encode(), b"")
        return request("mention", mention, sorted(set(self._holders_for(mention))))

    def pair_request(self, key: str, same: bool) -> Outgoing:
        self.open.put(key.encode(), b"")
        return request("pair", same, sorted(self._holders[COMPANIES] | self._holders[OTHERS]))

    def _holders_for(self, mention: Mention) -> Iterator[int]:
        if mention.country:
            yield from map(self._context.partition_of, map(company_catalog, (mention.country, None)))
        else:
            yield from self._holders[COMPANIES]
        if not kind_of(mention):
            yield from self._holders[OTHERS]
