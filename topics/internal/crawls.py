"""Crawls: what a user asks for, what is reported back, and the messages of the frontier.

A crawl's home, the partition of its id, knows which URLs it has seen and what is left of its budget. It sends each URL
to the partition of its host, which fetches for all crawls and so keeps one pace per host.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from topics.errors import Refused
from topics.packing import pack
from topics.validation.page_ids import normalize_url

_MAX_REQUEST_BYTES = 200_000

Texts = Annotated[list[Annotated[str, Meta(min_length=1, max_length=2048)]], Meta(max_length=1000)]
Outcome = Literal[
    "page", "unchanged", "gone", "redirect", "sitemap", "canonical", "noindex", "not_html", "disallowed", "failed"
]


class CrawlRequest(Struct, kw_only=True, forbid_unknown_fields=True):
    seeds: Annotated[Texts, Meta(description="The pages or sitemaps to start from.")]
    sites: Annotated[Texts, Meta(description="Domains to stay within; by default the seeds' sites.")] = []
    include: Annotated[Texts, Meta(description="Follow only URLs that fit one of these; * is any text.")] = []
    exclude: Annotated[Texts, Meta(description="Follow no URL that fits one of these.")] = []
    depth: Annotated[int, Meta(ge=0, le=999, description="How many links away from a seed to go.")] = 10
    max_pages: Annotated[int, Meta(ge=1, le=10**9, description="The page budget of one round.")] = 10_000
    sitemaps: Annotated[bool, Meta(description="Read the sitemaps that robots.txt names.")] = True
    every: Annotated[int, Meta(ge=1, le=10**9, description="Seconds between rounds.")] | None = None


class Failure(Struct):
    url: str
    reason: str
    detail: str


class CrawlStatus(Struct, kw_only=True):
    id: str
    state: Literal["running", "waiting", "finished", "cancelled"] = "running"
    request: CrawlRequest
    round: int = 1
    queued: int = 0  # URLs that wait or are being fetched
    pages: int = 0  # taken in this round, changed or not
    outcomes: dict[str, int] = {}  # of this round's URLs
    skipped: dict[str, int] = {}  # links not followed, by reason
    failures: list[Failure] = []  # the latest few
    started_at: str
    finished_at: str | None = None
    next_at: str | None = None

    @property
    def live(self) -> bool:
        return self.state in ("running", "waiting")


class _Message(Struct, tag=True, array_like=True):
    crawl: str


class Start(_Message):
    request: CrawlRequest
    status: CrawlStatus | None = None  # of a crawl that is carried over from a backup or another prefix


class Cancel(_Message):
    """To a crawl's home."""


class Wake(_Message):
    """To a crawl's home, when a round is due or a long job has another slice to do."""


class Target(Struct, array_like=True, frozen=True):
    url: str
    via: Literal["seed", "link", "next", "redirect", "sitemap", "canonical"] = "link"


class Found(_Message):
    """To a crawl's home: some of the URLs that `url` leads to."""

    url: str
    targets: list[Target]


class Done(_Message):
    """To a crawl's home, after all that was found at `url`."""

    url: str
    outcome: Outcome
    etag: str = ""
    modified: str = ""
    canonical: str = ""
    failure: Failure | None = None


class Fetch(_Message):
    """To a host's partition."""

    url: str
    etag: str = ""
    modified: str = ""
    sitemaps: bool = False  # report those that robots.txt names
    keep: bool = False  # take the page even if it names another as canonical


class Drop(_Message):
    """To every partition: forget a cancelled crawl's fetches."""


class Fetched(_Message):
    """From the fetcher to a host's partition."""

    url: str
    status: int = 0
    headers: dict[str, str] = {}  # the few that matter, in lower case
    body: bytes | None = None  # None if it was not worth reading
    fetched_at: str = ""
    failure: Failure | None = None
    sitemaps: list[str] = []  # those that robots.txt names, if they were asked for


class Resume(Struct, tag=True, array_like=True):
    """From a new owner to itself. Once it arrives, so has every answer that the last owner got."""

    owner: str


Step = Start | Cancel | Wake | Found | Done | Fetch | Drop | Fetched | Resume


def checked(request: CrawlRequest) -> CrawlRequest:
    """The request with its seeds and sites normalised, or Refused with the field at fault."""
    if not request.seeds:
        raise Refused("invalid_crawl", "seeds: a crawl needs at least one")
    seeds = [_address(seed, "seeds") for seed in request.seeds]
    sites = [_address(site, "sites").split("/")[2] for site in request.sites]
    request = msgspec.structs.replace(request, seeds=list(dict.fromkeys(seeds)), sites=sites)
    if len(pack(request)) > _MAX_REQUEST_BYTES:
        raise Refused("invalid_crawl", f"seeds: a request has at most {_MAX_REQUEST_BYTES} bytes; use a sitemap")
    return request


def _address(given: str, field: str) -> str:
    url = normalize_url(given if "://" in given else f"https://{given}")
    if not url or ("://" not in given and "@" in given):
        raise Refused("invalid_crawl", f"{field}: {given[:80]!r} is not an http or https address")
    return url
