"""A relay between a worker and the OpenSearch nodes. It can hold a bulk request, so that a fault strikes inside it."""

import queue
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson

_SECONDS = 120


class Answer(NamedTuple):
    status: int
    body: bytes


def forward(node: str, method: str, path: str, body: bytes, kind: str = "application/json") -> Answer | None:
    """None if the node gives no answer."""
    with suppress(OSError, HTTPException), closing(HTTPConnection(urlsplit(node).netloc, timeout=_SECONDS)) as http:
        http.request(method, path, body, {"Content-Type": kind})
        response = http.getresponse()
        return Answer(response.status, response.read())
    return None


class HeldBulk:
    """A request that its worker has sent, and whose answer it waits for."""

    def __init__(self, node: str, path: str, body: bytes) -> None:
        self.node, self._path, self._lines = node, path, body.splitlines(keepends=True)
        self.answers = queue.Queue[Answer | None]()  # None breaks the connection
        documents: list[dict[str, Any]] = list(map(orjson.loads, self._lines[1::2]))
        self.items = len(documents)
        self.reviews: list[str] = [one["id"] for one in documents if one.get("holds") == "review"]

    def deliver(self, items: int | None = None) -> Answer | None:
        """Send it to its node, or only its first items."""
        return forward(self.node, "POST", self._path, b"".join(self._lines[: 2 * (items or self.items)]))


def statuses(answer: Answer | None) -> list[int]:
    """Of the items of a bulk request."""
    items = orjson.loads(answer.body).get("items", []) if answer else []
    return [result["status"] for item in items for result in item.values()]


class Relay:
    """It has a port for each node. A node that is down looks down through it."""

    def __init__(self, nodes: Sequence[str]) -> None:
        self._armed = threading.Semaphore(0)
        self.held = queue.Queue[HeldBulk]()
        self._servers = [self._serve(node) for node in nodes]
        self.url = ",".join(f"http://127.0.0.1:{server.server_port}" for server in self._servers)

    def hold_next(self) -> None:
        """The next bulk request with two reviews or more goes to `held`, and not to its node."""
        self._armed.release()

    def close(self) -> None:
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def _answer(self, node: str, method: str, path: str, body: bytes, kind: str) -> Answer | None:
        bulk = HeldBulk(node, path, body) if path.startswith("/_bulk") else None
        if bulk and len(bulk.reviews) > 1 and self._armed.acquire(blocking=False):
            self.held.put(bulk)
            return bulk.answers.get()
        return forward(node, method, path, body, kind)

    def _serve(self, node: str) -> ThreadingHTTPServer:
        answer_to = self._answer

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def handle(self) -> None:
                with suppress(ConnectionError):  # the worker was killed
                    super().handle()

            def relay(self) -> None:
                body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
                kind = self.headers.get_content_type()
                if len(body) < length or not (answer := answer_to(node, self.command, self.path, body, kind)):
                    self.close_connection = True
                    return
                self.send_response_only(answer.status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(answer.body)))
                self.end_headers()
                self.wfile.write(answer.body)

            do_GET = do_POST = relay

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server
