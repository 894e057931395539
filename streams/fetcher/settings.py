"""How the crawler behaves, and where wrappers are kept."""

from typing import Annotated

from msgspec import Meta

from topics.settings import Section


class CrawlSettings(Section, frozen=True):
    section = "crawl"

    allow_private: bool = False  # fetch loopback, private and link-local addresses too
    agent: Annotated[str, Meta(pattern=r"^[A-Za-z_-]+$")] = "Molva"  # the name in User-Agent and robots.txt
    contact: Annotated[str, Meta(pattern=r"^[ -~]*$")] = ""  # a URL or e-mail address for site owners, in User-Agent
    delay: Annotated[float, Meta(ge=0)] = 0.25  # the least seconds between two requests to one host
    host_connections: Annotated[int, Meta(ge=1, le=32)] = 2  # at most, to one host
    connections: Annotated[int, Meta(ge=1)] = 128  # at most, from one worker
    timeout: Annotated[float, Meta(gt=0)] = 30  # seconds for one whole answer
    retries: Annotated[int, Meta(ge=0, le=10)] = 2  # after a transient error
    max_bytes: Annotated[int, Meta(ge=1, le=16 * 2**20)] = 10 * 2**20  # of one page, packed or unpacked
    warc: bool = True  # keep the raw answers
    warc_folder: str = ""  # empty takes `warc` in the worker's data directory
    warc_bytes: Annotated[int, Meta(ge=1)] = 2**30  # a new file is begun at this size
    warc_days: Annotated[float, Meta(ge=0)] = 7  # a file is removed this long after its last write; 0 keeps it
    wrappers: str = ""  # a folder of wrapper files, which the query service watches
