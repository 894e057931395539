"""A site on loopback, and a crawler for the in-process system."""

import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from streams.fetcher.fetcher import Fetcher

QUICK = {"allow_private": True, "delay": 0, "retries": 1}


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, to (status, headers, body), or to a function of the request that returns either."""

    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.log = pages, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, *request):
        """The crawler hangs up on answers that are over its limits."""

    @property
    def requests(self):
        return Counter(path for path, _ in self.log)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.log.append((self.path, self.headers))
        answer = self.server.pages.get(self.path, (404, {}, ""))
        answer = answer(self) if callable(answer) else answer
        status, headers, body = (200, {}, answer) if isinstance(answer, str) else answer
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *arguments):
        pass


def linking(*paths, head=""):
    return f"{head}<p>Some words.</p>" + "".join(f'<a href="{path}">go</a>' for path in paths)


@contextmanager
def fetching(system, resolver=None):
    fetcher = Fetcher(system.settings, system.runner.send, resolver)
    for task in system.runner.tasks.values():
        task._context.fetcher = fetcher
    try:
        yield fetcher
    finally:
        fetcher.close()


def run_until(system, condition, timeout=30):
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        system.runner.settle()
        if found := condition():
            return found
        time.sleep(0.005)
    raise AssertionError("it did not happen")


def start(system, *seeds, **request):
    return system.request("POST", "/v1/crawls", {"seeds": seeds, **request})["id"]


def finish(system, crawl, rounds=1):
    def ended():
        status = system.get(f"/v1/crawls/{crawl}")
        return status if status["state"] != "running" and status["round"] >= rounds else None

    status = run_until(system, ended)
    system.runner.settle()
    return status


def paths(system, site):
    return {
        page["id"].removeprefix(site.url) for page in system.items("/v1/pages") if page["id"].startswith(site.url + "/")
    }
