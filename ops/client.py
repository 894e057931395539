"""The command line's client of the query service."""

import http.client
import os
import re
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from topics.errors import MolvaError

_TRIES = 60
_SENDABLE = re.compile(r"[ -~]*").fullmatch


class ServiceError(MolvaError):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"The service answered {status}: {detail}")
        self.status = status


class Client:
    """Sends the key in $MOLVA_KEY, if there is one."""

    def __init__(self, url: str, key: str | None = None, timeout: float | None = None) -> None:
        self._timeout = timeout
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._key = key or os.environ.get("MOLVA_KEY")
        if not _SENDABLE(self._key or ""):
            raise MolvaError("The key in $MOLVA_KEY has a line end or another character that no key has.")
        try:
            address = urllib.parse.urlsplit(self.url)
            if not (address.hostname and address.hostname.encode("idna") and _SENDABLE(address.path)):
                raise ValueError(url)
        except ValueError:
            raise MolvaError(f"{url!r} is not an address such as http://127.0.0.1:8080.") from None
        local = address.hostname in ("127.0.0.1", "localhost", "::1")
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if local else None))

    def request(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        """A body of bytes is sent as NDJSON, and any other as JSON. It waits out a rate limit."""
        tries = 0
        while True:
            try:
                with self.open(method, path, body, **query) as response:
                    answer = response.read()
                    return orjson.loads(answer) if "json" in response.headers.get_content_type() else answer.decode()
            except ServiceError as error:
                if error.status != 429 or (tries := tries + 1) == _TRIES:
                    raise
                time.sleep(1)

    @contextmanager
    def open(self, method: str, path: str, body: object = None, /, **query: object) -> Iterator[Any]:
        """The response, to be read as it comes."""
        pairs = {name: str(v).lower() if isinstance(v, bool) else v for name, v in query.items() if v is not None}
        address = self.url + path + (f"?{urllib.parse.urlencode(pairs, doseq=True)}" if pairs else "")
        headers = {"Content-Type": "application/x-ndjson" if isinstance(body, bytes) else "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        data = body if body is None or isinstance(body, bytes) else orjson.dumps(body)
        try:
            request = urllib.request.Request(address, data, headers, method=method)
            with self._opener.open(request, timeout=self._timeout) as response:
                yield response
        except urllib.error.HTTPError as error:
            with error:
                problem = error.headers.get_content_type() == "application/problem+json"
                raise ServiceError(error.code, orjson.loads(error.read())["detail"] if problem else error.msg) from None
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise MolvaError(f"No answer from {self.url} ({cause}); is `molva up` running there?") from None

    def get(self, path: str, /, **query: object) -> Any:
        return self.request("GET", path, **query)

    def settle(self) -> None:
        self.request("POST", "/v1/settle", b"", timeout=86_400)

    def sees_everything(self) -> bool:
        """Whether the service shows this client reviews in every status, with the moderators' decisions."""
        try:
            self.get("/v1/moderation", limit=1)
        except ServiceError as error:
            if error.status != 403:
                raise
            return False
        return True

    def items(self, path: str, /, **query: object) -> Iterator[dict[str, Any]]:
        """Every item of a listing, page after page."""
        cursor = None
        while True:
            listing = self.get(path, limit=1000, cursor=cursor, **query)
            yield from listing["items"]
            if not (cursor := listing["next"]):
                return


def quote(public_id: str) -> str:
    """An id as one segment of a path."""
    return urllib.parse.quote(public_id, safe="")
