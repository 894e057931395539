"""The connection to OpenSearch, and a sentence for each way in which it fails."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from yarl import URL

from sinks.opensearch.settings import OpenSearchSettings
from topics.errors import MolvaError, Unavailable

try:
    import opensearchpy
except ModuleNotFoundError:
    raise MolvaError("opensearch.url is set and its client is missing: pip install opensearch-py.") from None

Json = dict[str, Any]

LEAST_VERSION = 3
_SECONDS, _CONNECTIONS = 60, 32

logging.getLogger("opensearch").disabled = True  # it logs a traceback for each failure, and requests with users' texts


class Rejected(Unavailable):
    """OpenSearch answered with an error. `types` are its names for that error and for the causes."""

    def __init__(self, message: str, status: int, types: set[str]) -> None:
        super().__init__(message)
        self.status, self.types = status, types


class _Serializer(opensearchpy.JSONSerializer):
    def loads(self, s: str) -> Any:
        return orjson.loads(s)

    def dumps(self, data: Any) -> Any:
        return data if isinstance(data, bytes | str) else orjson.dumps(data)


class Connection:
    """Any thread may use it. Every failure is Unavailable, so that the work is retried and never dead-lettered."""

    def __init__(self, settings: OpenSearchSettings) -> None:
        self.settings, urls = settings, [_node_url(text) for text in settings.url.split(",")]
        self.address = ", ".join(str(url.with_user(None)) for url in urls)
        self._user = settings.username or urls[0].user
        for name in ("ca_file", "cert_file", "key_file"):
            if (path := getattr(settings, name)) and not Path(path).is_file():
                raise MolvaError(f"opensearch.{name}: there is no file {path}.")
        try:
            self._client = opensearchpy.OpenSearch(
                [_host(url) for url in urls],
                http_auth=(self._user, settings.password or urls[0].password or "") if self._user else None,
                ca_certs=settings.ca_file or None,
                client_cert=settings.cert_file or None,
                client_key=settings.key_file or None,
                serializer=_Serializer(),
                timeout=_SECONDS,
                max_retries=len(urls),
                pool_maxsize=_CONNECTIONS,
            )
        except opensearchpy.ImproperlyConfigured as error:
            raise MolvaError(f"The [opensearch] settings are wrong: {error}") from None

    @contextmanager
    def client(self) -> Iterator[opensearchpy.OpenSearch]:
        try:
            yield self._client
        except opensearchpy.SSLError as error:
            raise Unavailable(f"TLS with OpenSearch at {self.address} fails: {error.error}.") from None
        except opensearchpy.ConnectionTimeout:
            raise Unavailable(f"OpenSearch at {self.address} does not answer in time.") from None
        except opensearchpy.ConnectionError:
            raise Unavailable(f"No OpenSearch node answers at {self.address}.") from None
        except opensearchpy.TransportError as error:
            found = error.info.get("error") if isinstance(error.info, dict) else None
            raise self.rejection(int(error.status_code), found if isinstance(found, dict) else {}) from None
        except (opensearchpy.SerializationError, orjson.JSONDecodeError):
            raise Unavailable(f"What answers at {self.address} is not OpenSearch.") from None

    def check(self) -> None:
        """Raise Unavailable unless an OpenSearch that Molva supports answers."""
        with self.client() as client:
            answer = client.info(request_timeout=10)
        version = answer.get("version") if isinstance(answer, dict) else None
        if not isinstance(version, dict) or version.get("distribution") != "opensearch":
            raise Unavailable(f"What answers at {self.address} is not OpenSearch.")
        if int((number := version["number"]).partition(".")[0]) < LEAST_VERSION:
            raise Unavailable(f"OpenSearch at {self.address} is {number}, and Molva needs {LEAST_VERSION}.0 or later.")

    def search(self, index: str, body: Json, seconds: float = _SECONDS, **parameters: str) -> Json:
        with self.client() as client:
            parameters["allow_partial_search_results"] = "false"
            return self._whole(client.search(index=index, body=body, params=parameters, request_timeout=seconds))

    def search_many(self, searches: Sequence[tuple[str, Json]], seconds: float = _SECONDS) -> list[Json]:
        """Each search is an index and a body."""
        if not searches:
            return []
        lines = b"".join(b"%b\n%b\n" % (orjson.dumps({"index": index}), orjson.dumps(body)) for index, body in searches)
        with self.client() as client:
            return list(map(self._whole, client.msearch(body=lines, request_timeout=seconds)["responses"]))

    def get_many(self, index: str, ids: Sequence[str]) -> list[Json | None]:
        """Documents with their stored `data`, as of their last write, whether or not that is searchable yet."""
        if not ids:
            return []
        with self.client() as client:
            found = client.mget(index=index, body={"ids": ids}, stored_fields="data")["docs"]
        if failed := next((one for one in found if "error" in one), None):
            raise self.rejection(503, failed["error"])
        return [one if one["found"] else None for one in found]

    def refresh(self, indexes: Sequence[str]) -> None:
        """Make all acknowledged writes searchable, on every copy."""
        with self.client() as client:
            self._whole(client.indices.refresh(index=",".join(indexes)))

    def expunge_deletes(self, indexes: Sequence[str], seconds: float) -> None:
        """Rewrite the segments that hold deleted documents. The flushes drop the translog and the old files."""
        with self.client() as client:
            for index in indexes:
                self._whole(client.indices.flush(index=index, request_timeout=seconds))
                self._whole(client.indices.forcemerge(index=index, only_expunge_deletes=True, request_timeout=seconds))
                self._whole(client.indices.refresh(index=index))

    def close(self) -> None:
        self._client.close()

    def rejection(self, status: int, error: Json) -> Rejected:
        """An error's own words may quote a document, so they are passed on only where they are about an index."""
        types, reason = set(_types(error)), error.get("reason") or ""
        if status == 401:
            who = f"the password of {self._user}" if self._user else "a client with no opensearch.username"
            what = f"refuses {who}"
        elif "cluster_block_exception" in types:
            what = f"takes no writes, as with a read-only index or a full disk: {reason.rstrip(';')}"
        elif status == 403:
            what = f"denies {self._user or 'this client'} a right: {reason or 'it does not say which'}"
        elif status == 429:
            what = "is overloaded"
        elif "index_not_found_exception" in types:
            what = f"has lost the index {error.get('index')}"
        elif "validation_exception" in types:
            what = f"refuses a new index: {reason.rstrip(';')}"
        else:
            what = f"answers {status}" + (f" with {', '.join(sorted(types))}" if types else "")
        return Rejected(f"OpenSearch at {self.address} {what}.", status, types)

    def _whole(self, answer: Json) -> Json:
        """An answer from only some of the shards would be wrong without showing it."""
        if "error" in answer:
            raise self.rejection(answer["status"], answer["error"])
        shards = answer["_shards"]
        if shards["failed"] or ("hits" in answer and shards["successful"] < shards["total"]):
            raise self.rejection(503, {"type": "failed shards", "failed_shards": shards.get("failures", [])})
        return answer


def _node_url(text: str) -> URL:
    try:
        if (url := URL(text.strip())).scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise MolvaError("opensearch.url must be like https://search.example.com:9200, with commas between several.")


def _host(url: URL) -> Json:
    return {"host": url.host, "port": url.port, "use_ssl": url.scheme == "https", "url_prefix": url.path.rstrip("/")}


def _types(error: Json) -> Iterator[str]:
    if "type" in error:
        yield error["type"]
    shards = (shard.get("reason") for shard in error.get("failed_shards", ()))
    for cause in (error.get("caused_by"), *error.get("root_cause", ()), *shards):
        if isinstance(cause, dict):
            yield from _types(cause)
