import gzip
import json
import threading

import pytest

from ops.cli import run
from ops.client import ServiceError
from ops.files.formats.pages import read_pages
from ops.files.reader import Rejections
from tests.support.systems import LocalSystem
from tests.support.web import QUICK, Site, fetching, finish, linking, paths, run_until, start

REVIEW = '<script type="application/ld+json">{"@type": "Review", "reviewBody": "Crisp and hot."}</script>'


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """Tests share it, each with a site on a port of its own."""
    crawl = QUICK | {"max_bytes": 100_000, "warc_bytes": 2000}
    with LocalSystem(tmp_path_factory.mktemp("crawl"), partitions=2, crawl=crawl) as system, fetching(system):
        yield system


def crawl(system, pages, seed="/", **request):
    with Site(pages) as site:
        status = finish(system, start(system, site.url + seed, **request))
    return site, status


def test_each_page_is_fetched_once_and_breadth_first(system):
    pages = {
        f"/{n}": linking(*(f"/{k}#x" for k in (2 * n, 2 * n + 1) if k < 16), "/1?utm_source=x") for n in range(1, 16)
    }
    site, status = crawl(system, pages, "/1")
    assert paths(system, site) == set(pages)
    assert set(site.requests.values()) == {1}
    levels = [int(path[1:]).bit_length() for path, _ in site.log[1:]]
    assert levels == sorted(levels)
    assert (status["state"], status["pages"], status["queued"]) == ("finished", 15, 0)
    assert site.log[0][0] == "/robots.txt" and site.log[0][1]["User-Agent"].startswith("Molva/")


def test_a_finished_crawl_leaves_no_rows_behind(system):
    _, status = crawl(system, {"/": linking("/a", "/b?a=1&b=2&c=3"), "/a": linking()}, max_pages=1)
    for (name, _), task in system.runner.tasks.items():
        if name == "crawl":
            assert not [key for key, _ in task.store.scan(b"a", b"z") if status["id"].encode() in key]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"depth": 1}, {"/", "/a", "/b"}),
        ({"exclude": ["*/a*"]}, {"/", "/b"}),
        ({"include": ["*/a*"]}, {"/", "/a", "/a/more"}),
        ({"max_pages": 2}, {"/", "/a"}),
    ],
)
def test_a_crawl_stays_in_its_scope(system, scope, expected):
    with Site({"/": linking()}) as other:
        pages = {"/": linking("/dead", "/a", "/b", other.url), "/a": linking("/a/more"), "/b": "b", "/a/more": "c"}
        site, _ = crawl(system, pages, **scope)
    assert paths(system, site) == expected
    assert not other.log


def test_sitemaps_are_read_from_robots_txt_and_their_indexes(system):
    def index(request):
        return (
            200,
            {"Content-Type": "text/xml"},
            "<sitemapindex><sitemap><loc>/pages.xml.gz</loc></sitemap></sitemapindex>",
        )

    listed = gzip.compress(b"<urlset><url><loc>/lone?a=1&amp;b=2</loc></url></urlset>")
    pages = {
        "/robots.txt": "Sitemap: /index.xml",
        "/index.xml": index,
        "/pages.xml.gz": (200, {"Content-Type": "application/gzip"}, listed),
        "/": linking(),
        "/lone?a=1&b=2": linking(),
    }
    assert paths(system, crawl(system, pages)[0]) == {"/", "/lone?a=1&b=2"}
    assert paths(system, crawl(system, pages, sitemaps=False)[0]) == {"/"}


@pytest.mark.parametrize(("status", "expected"), [(403, {"/"}), (404, {"/"}), (500, set()), (429, set())])
def test_a_missing_robots_txt_allows_all_and_a_failing_one_nothing(system, status, expected):
    site, _ = crawl(system, {"/robots.txt": (status, {}, "User-agent: *\nDisallow: /"), "/": linking()})
    assert paths(system, site) == expected
    assert site.requests["/"] == len(expected)


def test_robots_txt_holds_behind_its_own_redirect_and_for_the_target_of_one(system):
    pages = {
        "/robots.txt": (301, {"Location": "/rules"}, ""),
        "/rules": "User-agent: molva\nDisallow: /secret",
        "/": (302, {"Location": "/secret"}, ""),
    }
    site, status = crawl(system, pages)
    assert not site.requests["/secret"] and status["outcomes"] == {"redirect": 1, "disallowed": 1}


def test_meta_tags_headers_and_rel_are_obeyed(system):
    pages = {
        "/": linking("/noindex", "/nofollow", "/header") + '<a rel="ugc nofollow" href="/never">x</a>',
        "/noindex": linking("/reached", head='<meta name="ROBOTS" content="NOINDEX">'),
        "/nofollow": linking("/never", head='<meta name="molva" content="max-image-preview:none, nofollow">'),
        "/header": (200, {"X-Robots-Tag": "none"}, linking("/never")),
        "/reached": (200, {"X-Robots-Tag": "otherbot: noindex"}, linking()),
    }
    site, _ = crawl(system, pages)
    assert paths(system, site) == {"/", "/nofollow", "/reached"} and not site.requests["/never"]


def test_a_copy_gives_way_to_its_canonical_page_only_if_that_is_taken(system):
    def claims(path):
        return linking(head=f'<link rel="canonical" href="{path}">')

    pages = {
        "/": linking("/copy", "/orphan", "/list?page=2", "/loop"),
        "/copy": claims("/original"),
        "/original": claims("/original"),
        "/orphan": claims("/missing"),
        "/list?page=2": claims("/list"),
        "/loop": claims("/loop/"),
        "/loop/": (301, {"Location": "/loop"}, ""),
    }
    assert paths(system, crawl(system, pages)[0]) == {"/", "/original", "/orphan", "/list?page=2", "/loop"}


def test_bad_answers_get_named_reasons_and_traps_end(system):
    pages = {
        "/": linking("/huge", "/bomb", "/binary", "/deep", "/broken", "/hop0", "/t/"),
        "/huge": "x" * 100_001,
        "/bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 10**7)),
        "/binary": (200, {}, bytes(range(32)) * 10),
        "/deep": "<div>" * 10_000,
        "/broken": (500, {}, ""),
        **{f"/hop{n}": (302, {"Location": f"/hop{n + 1}"}, "") for n in range(30)},
        **{"/t" * n + "/": linking("t/") for n in range(1, 9)},
    }
    site, status = crawl(system, pages)
    reasons = {failure["url"].removeprefix(site.url): failure["reason"] for failure in status["failures"]}
    assert reasons == {
        "/huge": "too_large",
        "/bomb": "too_large",
        "/binary": "binary",
        "/deep": "too_deep",
        "/broken": "http_error",
    }
    assert status["skipped"] == {"too_many_redirects": 1, "trap": 1}
    assert not system.dead_letters()


def test_a_passing_error_is_tried_again(system):
    answers = iter([(503, {"Retry-After": "0"}, ""), linking()])
    site, _ = crawl(system, {"/": lambda request: next(answers)})
    assert paths(system, site) == {"/"}


def test_a_recrawl_asks_conditionally_and_deletes_only_what_is_gone(system):
    def home(request):
        unchanged = request.headers["If-None-Match"] == '"v1"'
        return (304, {}, "") if unchanged else (200, {"ETag": '"v1"'}, linking("/gone", "/flaky"))

    def first(html, then):
        answers = iter([html])
        return lambda request: next(answers, then)

    pages = {
        "/": home,
        "/gone": first(linking("/flaky", head=REVIEW), (410, {}, "")),
        "/flaky": first(linking(), (503, {}, "")),
    }
    with Site(pages) as site:
        key = start(system, site.url, every=1)
        run_until(system, lambda: list(system.items("/v1/reviews")))
        status = finish(system, key, rounds=2)
        system.request("DELETE", f"/v1/crawls/{key}")
        run_until(system, lambda: system.get(f"/v1/crawls/{key}")["state"] == "cancelled")
    assert status["outcomes"] == {"unchanged": 1, "gone": 1, "failed": 1}
    assert paths(system, site) == {"/", "/flaky"} and not list(system.items("/v1/reviews"))
    assert [link["source"] for link in system.get("/v1/backlinks", url=f"{site.url}/flaky")["links"]] == [
        f"{site.url}/"
    ]


def test_a_stalled_host_holds_up_no_other_and_its_crawl_can_be_cancelled(system):
    release = threading.Event()
    stalled = {
        "/": linking(*(f"/{n}" for n in range(9))),
        **{f"/{n}": lambda _: release.wait() and "x" for n in range(9)},
    }
    with Site(stalled) as slow, Site({"/": linking("/a"), "/a": linking("/b"), "/b": "b"}) as quick:
        try:
            key = start(system, slow.url, quick.url)
            run_until(system, lambda: len(paths(system, quick)) == 3 and slow.requests["/0"])
            system.request("DELETE", f"/v1/crawls/{key}")
            assert finish(system, key)["state"] == "cancelled"
        finally:
            release.set()
        finish(system, start(system, f"{slow.url}/after"))
    assert len(slow.requests.keys() - {"/", "/robots.txt", "/after"}) <= 2


def test_a_wrapper_pages_through_json_without_using_up_depth(system):
    def answer(n):
        body = {"items": [{"body": f"Answer number {n}"}], "more": f"/api?n={n + 1}&copy=1" if n < 2 else None}
        return 200, {"Content-Type": "application/json"}, json.dumps(body)

    with Site({f"/api?n={n}&copy=1": answer(n) for n in range(3)}) as site:
        wrapper = {
            "url": f"{site.url}/*",
            "format": "json",
            "review": "items",
            "next": "more",
            "fields": {"text": "body"},
        }
        system.request("PUT", "/v1/wrappers/api", wrapper)
        finish(system, start(system, f"{site.url}/api?n=0&copy=1", depth=0))
    assert len(list(system.items("/v1/reviews"))) == 3
    system.request("DELETE", "/v1/wrappers/api")
    assert not list(system.items("/v1/reviews"))


def test_answers_are_kept_in_warc_files_that_roll_over_and_read_back(system):
    body = "<p>Привет, это страница.</p>".encode("cp1251")
    packed = (200, {"Content-Encoding": "gzip", "Content-Type": "text/html; charset=cp1251"}, gzip.compress(body))
    site, _ = crawl(system, {"/": linking("/dead", *map(str, range(6)))} | {f"/{n}": packed for n in range(6)})
    folder, rejections = f"{system.settings.values['storage']['data']}/warc", Rejections()
    events = [event for _, event in read_pages(folder, rejections) if event["url"].startswith(site.url + "/")]
    assert len(events) == 8 and not rejections.count
    moved = [event | {"url": event["url"].replace(site.url, "http://warc.test")} for event in events]
    assert system.publish("pages", moved)["rejected"] == []
    system.settle()
    assert system.find("pages", "http://warc.test/3")["text"] == "Привет, это страница."


def test_a_restart_refetches_only_what_was_in_flight(tmp_path):
    release = threading.Event()
    pages = {"/": linking(*(f"/{n}" for n in range(12)))} | {f"/{n}": "page" for n in range(12)}
    pages["/5"] = lambda request: release.wait() and "page"
    crawl = QUICK | {"host_connections": 1}
    with Site(pages) as site:
        with LocalSystem(tmp_path, partitions=2, crawl=crawl) as system, fetching(system):
            key = start(system, site.url)
            run_until(system, lambda: site.requests["/5"])
            system.runner.settle()
        release.set()
        with LocalSystem(tmp_path, partitions=2, crawl=crawl) as system, fetching(system):
            for task in system.runner.tasks.values():
                task.restore([], task.store.checkpoint)  # builds the stage again, now with a fetcher
            finish(system, key)
            assert paths(system, site) == set(pages)
    assert {path for path, count in site.requests.items() if count > 1} == {"/5", "/robots.txt"}


@pytest.mark.parametrize(
    "request_body", [{"seeds": []}, {"seeds": ["ftp://a.test/"]}, {"seeds": ["a.test"], "deep": 1}]
)
def test_a_bad_request_is_refused(local, request_body):
    with pytest.raises(ServiceError, match=r"400: (seeds|body)"):
        local.request("POST", "/v1/crawls", request_body)


def test_the_command_waits_for_the_crawl_and_lists_it(system, capsys):
    with Site({"/": linking()}) as site:
        command = threading.Thread(target=run, args=(["crawl", site.url, "--url", system.url, "--wait"],))
        command.start()
        run_until(system, lambda: not command.is_alive())
    status = json.loads(capsys.readouterr().out)
    assert (status["state"], status["pages"]) == ("finished", 1)
    assert status["id"] in [crawl["id"] for crawl in system.items("/v1/crawls")]
    assert run(["crawl", "--cancel", "unknown", "--url", system.url]) == 2


def test_a_sitemap_may_be_large_and_gzipped_under_any_name(system):
    def listing(path):
        return f"<urlset><url><loc>{path}</loc></url></urlset>"

    large = listing("/a").replace("<url>", f"<url>{' ' * 10**6}</url>" * 20 + "<url>", 1)
    pages = {
        "/robots.txt": "Sitemap: /large\nSitemap: /map.gz\nSitemap: /twice",
        "/large": (200, {"Content-Type": "text/xml"}, large),
        "/map.gz": (200, {"Content-Type": "application/octet-stream"}, gzip.compress(listing("/b").encode())),
        "/twice": (200, {"Content-Encoding": "gzip"}, gzip.compress(gzip.compress(listing("/c").encode()))),
        **dict.fromkeys(("/", "/a", "/b", "/c"), linking()),
    }
    assert paths(system, crawl(system, pages)[0]) == {"/", "/a", "/b", "/c"}


def test_long_headers_short_refreshes_and_legacy_queries_are_followed_as_by_a_browser(system):
    def refresh(content):
        return f'<meta http-equiv="Refresh" content="{content}">'

    long = {"Content-Security-Policy": "a.example " * 5000}
    home = linking("/?q=Омск", head=refresh("3; URL='/new'") + refresh("900;url=/logout")).encode("cp1251")
    pages = {
        "/robots.txt": (200, long, ""),
        "/": (200, long | {"Content-Type": "text/html; charset=windows-1251"}, home),
        **dict.fromkeys(("/new", "/logout", "/?q=%CE%EC%F1%EA"), linking()),
    }
    assert paths(system, crawl(system, pages)[0]) == {"/", "/new", "/?q=%CE%EC%F1%EA"}
