"""The partitions of the match stage that a mention, or a decision on a pair, must reach."""

from collections.abc import Iterator

from processors.matching.catalog import catalog_of, catalogs_of_mention, company_catalog, kind_of
from streams.records.channels import Outgoing, request
from streams.stage import Context
from topics.catalogue import INBOX
from topics.internal.requests import UNSOLICITED, PeerRequest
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

    def object_request(self, record: Object) -> Outgoing:
        context = self._context
        sort, holder = COMPANIES if record.kind == "company" else OTHERS, context.partition_of(catalog_of(record))
        if holder not in self._holders[sort]:
            self._holders[sort].add(holder)  # the row is written when the announcement comes back
            news = PeerRequest("object", f"{sort}/{holder}", "holder", context.partition, UNSOLICITED, b"")
            for partition in range(context.partitions):
                context.send_to(INBOX, partition, news)
        return request("object", record, [holder])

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
