"""One crawl's frontier: the URLs that it has seen, a queue for each host, and its remaining page budget."""

from datetime import datetime, timedelta
from itertools import islice

from msgspec import Struct

from processors.crawl.scope import Scope
from processors.state.table import Tables
from processors.urls import authority_of
from topics.internal.crawls import CrawlRequest, CrawlStatus, Done, Fetch, Found, Target
from topics.validation.fields import iso

WINDOW = 32  # URLs of one host that are in flight at a time
MAX_REDIRECTS = 10
MAX_HOSTS = 1000
MAX_VARIANTS = 1000  # of one path with three parameters or more
URLS_PER_PAGE = 20  # a crawl remembers this many URLs for each page of its budget
_SLICE, _FAILURES = 2000, 10
_COUNTED_OUTCOMES = ("page", "unchanged")


class _Seen(Struct, array_like=True):
    depth: int
    via: str
    redirects: int = 0  # in a row, on the way here
    outcome: str = ""  # empty while it is queued
    etag: str = ""
    modified: str = ""
    copy: str = ""  # a page that was left out because it names this one as canonical
    keep: bool = False


class _Host(Struct, array_like=True):
    waiting: int = 0
    out: int = 0
    level: int = 0  # the depth of the URLs in flight
    after: str = ""  # the queue has no key before this, so a scan can skip RocksDB's tombstones


class _State(Struct, array_like=True):
    status: CrawlStatus
    hosts: dict[str, _Host] = {}
    seen: int = 0
    serial: int = 0
    cursor: str | None = None  # progress of re-queueing the seen URLs for a new round, or of deleting them


def live_crawls(tables: Tables) -> list[CrawlStatus]:
    return [state.status for _, state in tables.records("crawls", _State).scan() if state.status.live]


class Crawl:
    """A crawl's state, kept in the partition that owns its id. advance() saves it."""

    def __init__(self, tables: Tables, state: _State) -> None:
        self._tables, self._state, self.status = tables, state, state.status
        self._seen, self._queue = tables.records("seen", _Seen), tables.records("queue", str)
        self._variants = tables.records("variants", int)
        self._prefix, self._request = f"{self.status.id}\0", self.status.request
        self._scope = Scope(self._request)

    @classmethod
    def load(cls, tables: Tables, key: str) -> "Crawl | None":
        state = tables.records("crawls", _State).get(key)
        return cls(tables, state) if state else None

    @classmethod
    def start(
        cls, tables: Tables, key: str, request: CrawlRequest, now: datetime, last: CrawlStatus | None = None
    ) -> "Crawl":
        """Start a crawl. One restored with its `last` status keeps its schedule, or restarts its round."""
        status = CrawlStatus(id=key, request=request, started_at=iso(now))
        if last:
            status.round, status.started_at = last.round, last.started_at
        crawl = cls(tables, _State(last if last and last.next_at else status))
        for seed in request.seeds:
            crawl._admit(Target(seed, "seed"), 0, 0)
        return crawl

    @property
    def has_slices_left(self) -> bool:
        return self._state.cursor is not None

    def found(self, message: Found) -> None:
        origin = self._seen.get(self._prefix + message.url)
        if origin and self.status.state == "running":
            for target in message.targets:
                redirects = origin.redirects + 1 if target.via in ("redirect", "sitemap") else 0
                self._admit(target, origin.depth + (target.via == "link"), redirects)

    def done(self, message: Done) -> None:
        url, outcome, status = message.url, message.outcome, self.status
        seen = self._seen.get(self._prefix + url)
        if not seen or seen.outcome or status.state != "running":
            return
        self._state.hosts[authority_of(url)].out -= 1
        status.outcomes[outcome] = status.outcomes.get(outcome, 0) + 1
        status.pages += outcome in _COUNTED_OUTCOMES
        if message.failure and (outcome == "failed" or seen.via == "seed"):
            status.failures = [*status.failures, message.failure][-_FAILURES:]
        if outcome not in ("unchanged", "failed"):
            seen.etag, seen.modified = (message.etag, message.modified) if outcome == "page" else ("", "")
        copy, seen.copy, seen.outcome = seen.copy, "", outcome
        self._seen.put(self._prefix + url, seen)
        if copy and outcome not in _COUNTED_OUTCOMES:
            self._keep(copy)
        if message.canonical:
            self._defer(url, seen, message.canonical)

    def cancel(self, now: datetime) -> None:
        if self.status.live:
            self.status.state, self.status.finished_at, self.status.next_at = "cancelled", iso(now), None
            self._state.hosts, self._state.cursor = {}, ""

    def advance(self, now: datetime) -> list[Fetch]:
        """Do what is due, and return the URLs to fetch next."""
        state, status, fetches = self._state, self.status, []
        if status.next_at and now >= datetime.fromisoformat(status.next_at):
            status.state, status.round, status.next_at, status.finished_at = "running", status.round + 1, None, None
            status.pages, status.outcomes, status.skipped, status.failures, state.cursor = 0, {}, {}, [], ""
        if state.cursor is not None:
            state.cursor = self._queue_again(state.cursor) if status.state == "running" else self._clear(state.cursor)
        if status.state == "running" and state.cursor is None:
            fetches = self._release()
            if not any(host.out for host in state.hosts.values()):
                self._finish(now)
        status.queued = sum(host.waiting + host.out for host in state.hosts.values())
        gone = status.state in ("finished", "cancelled") and state.cursor is None
        self._tables.records("crawls", _State).put(status.id, None if gone else state)
        return fetches

    def _finish(self, now: datetime) -> None:
        state, status = self._state, self.status
        status.finished_at = iso(now)
        if left := sum(host.waiting for host in state.hosts.values()):
            status.skipped["over_budget"] = left
        if self._request.every:
            status.state, status.next_at = "waiting", iso(now + timedelta(seconds=self._request.every))
        else:
            status.state, state.hosts, state.cursor = "finished", {}, ""

    def _admit(self, target: Target, depth: int, redirects: int) -> None:
        key = self._prefix + target.url
        if seen := self._seen.get(key):
            if depth < seen.depth:
                seen.depth = depth
                self._seen.put(key, seen)
        elif reason := self._scope.why_not(target, depth) or self._over_limit(target.url, redirects):
            self.status.skipped[reason] = self.status.skipped.get(reason, 0) + 1
        else:
            self._state.seen += 1
            self._enqueue(target.url, _Seen(depth, target.via, redirects))

    def _over_limit(self, url: str, redirects: int) -> str | None:
        state = self._state
        if redirects > MAX_REDIRECTS:
            return "too_many_redirects"
        if len(state.hosts) >= MAX_HOSTS and authority_of(url) not in state.hosts:
            return "too_many_hosts"
        if state.seen >= URLS_PER_PAGE * self._request.max_pages + 1000:
            return "too_many_urls"
        if url.count("&") >= 2:
            key = self._prefix + url.partition("?")[0]
            if (variants := self._variants.get(key) or 0) >= MAX_VARIANTS:
                return "trap"
            self._variants.put(key, variants + 1)
        return None

    def _enqueue(self, url: str, seen: _Seen) -> None:
        host = self._state.hosts.setdefault(authority_of(url), _Host())
        self._state.serial += 1
        place = f"{seen.depth:03}{self._state.serial:015}"
        host.waiting, host.after = host.waiting + 1, host.after if place > host.after else ""
        seen.outcome = ""
        self._seen.put(self._prefix + url, seen)
        self._queue.put(f"{self._prefix}{authority_of(url)}\0{place}", url)

    def _release(self) -> list[Fetch]:
        """Take the next URLs from the hosts' queues, round-robin so that they share the budget."""
        hosts, fetches = self._state.hosts, list[Fetch]()
        room = self._request.max_pages - self.status.pages - sum(host.out for host in hosts.values())
        ready = [name for name, host in hosts.items() if host.waiting and host.out < WINDOW]
        queues = {name: self._queue.scan(p := f"{self._prefix}{name}\0", p + hosts[name].after) for name in ready}
        while queues and len(fetches) < room:
            for name in list(queues)[: room - len(fetches)]:
                host, (key, url) = hosts[name], next(queues[name])
                place = key.rpartition("\0")[2]
                # Finish one depth before the next, or a slow page's links would be found by a longer path first.
                if host.out and int(place[:3]) > host.level:
                    del queues[name]
                    continue
                host.waiting, host.out, host.level, host.after = host.waiting - 1, host.out + 1, int(place[:3]), place
                self._queue.put(key, None)
                seen = self._seen.get(self._prefix + url) or _Seen(0, "link")
                sitemaps = self._request.sitemaps and seen.via in ("seed", "redirect") and not seen.depth
                fetches.append(Fetch(self.status.id, url, seen.etag, seen.modified, sitemaps, seen.keep))
                if not host.waiting or host.out >= WINDOW:
                    del queues[name]
        return fetches

    def _defer(self, url: str, seen: _Seen, canonical: str) -> None:
        """Queue a duplicate page's canonical URL. The duplicate is kept only if that one yields no page."""
        self._admit(Target(canonical, "canonical"), seen.depth, seen.redirects + 1)
        original = self._seen.get(self._prefix + canonical)
        if original and not original.outcome:
            original.copy = original.copy or url
            self._seen.put(self._prefix + canonical, original)
        elif not original or original.outcome not in _COUNTED_OUTCOMES:
            self._keep(url)

    def _keep(self, url: str) -> None:
        if (seen := self._seen.get(self._prefix + url)) and seen.outcome == "canonical":
            seen.keep = True
            self._enqueue(url, seen)

    def _queue_again(self, cursor: str) -> str | None:
        rows = list(islice(self._seen.scan(self._prefix, cursor), _SLICE))
        for key, seen in rows:
            if seen.outcome:
                self._enqueue(key.removeprefix(self._prefix), seen)
        return rows[-1][0] if len(rows) == _SLICE else None

    def _clear(self, cursor: str) -> str | None:
        """Delete one slice of an ended crawl's rows. The cursor is a table's number and a key."""
        tables = (self._seen.table, self._queue.table, self._variants.table)
        for number in range(int(cursor[:1] or 0), len(tables)):
            after = cursor[1:].encode() if cursor[:1] == str(number) else None
            keys = [key for key, _ in islice(tables[number].scan(self._prefix.encode(), after), _SLICE)]
            for key in keys:
                tables[number].delete(key)
            if len(keys) == _SLICE:
                return f"{number}{keys[-1].decode()}"
        return None
