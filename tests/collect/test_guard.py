"""A stub resolves every name to the test's own loopback server, so a broken guard reaches nothing else."""

import asyncio
import socket
import threading

import pytest
from aiohttp.abc import AbstractResolver

from processors.crawl.addresses import is_public
from streams.fetcher.download import Downloader
from streams.fetcher.host import Host
from streams.fetcher.settings import CrawlSettings
from tests.support.systems import LocalSystem
from tests.support.web import Site, fetching, finish, linking, start
from topics.internal.crawls import Fetch


class Loopback(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [{"hostname": host, "host": "127.0.0.1", "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


def fetch(url, is_allowed, **settings):
    async def once():
        crawl = CrawlSettings(delay=0, retries=0, **settings)
        downloader = Downloader(crawl, Loopback(), is_allowed)
        try:
            return await Host(crawl, downloader, None, 10_000).fetch(Fetch("crawl", url), lambda: True)
        finally:
            await downloader.close()

    return asyncio.run(once())


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 "
    "255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 "
    "2002:a00:1:: nonsense".split(),
)
def test_an_address_that_is_not_public_is_told_however_it_is_wrapped(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.0.1", "::ffff:93.184.0.1", "64:ff9b::5db8:1", "2a00:1000::1"])
def test_a_public_address_is_told(address):
    assert is_public(address)


def test_a_private_host_is_refused_by_address_and_by_name(tmp_path):
    with Site({"/": linking()}) as site, LocalSystem(tmp_path, partitions=1) as system, fetching(system, Loopback()):
        status = finish(system, start(system, site.url, f"http://shop.test:{site.server_port}/"))
    assert [failure["reason"] for failure in status["failures"]] == ["private_address"] * 2
    assert not site.log


def test_the_target_of_a_redirect_is_judged_anew():
    verdicts = iter([True])
    with Site({}) as inner, Site({"/robots.txt": (302, {"Location": f"{inner.url}/"}, "")}) as outer:
        answer = fetch(f"http://shop.test:{outer.server_port}/", lambda address: next(verdicts, False))
    assert answer.failure.reason == "private_address"
    assert outer.requests == {"/robots.txt": 1} and not inner.log


def test_a_name_that_turns_private_after_robots_txt_is_refused():
    verdicts = iter([True])
    with Site({"/": linking()}) as site:
        answer = fetch(f"http://shop.test:{site.server_port}/", lambda address: next(verdicts, False))
    assert answer.failure.reason == "private_address" and not site.requests["/"]


def test_an_answer_that_never_comes_times_out():
    release = threading.Event()
    with Site({"/robots.txt": lambda request: release.wait() and ""}) as site:
        answer = fetch(f"{site.url}/", is_public, allow_private=True, timeout=0.1)
        release.set()
    assert answer.failure.reason == "robots_unreachable" and "0.1 seconds" in answer.failure.detail
