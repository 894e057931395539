"""Each way in which a cluster can be wrong gives one sentence. These need no OpenSearch."""

import base64
import random
import ssl
import subprocess

import numpy as np
import pytest

from ops.local.claims import free_port
from processors.text.tokens import VALUE_GAP, Tokenizer
from sinks.opensearch.client import Connection
from sinks.opensearch.search.terms import term_text, token_texts
from sinks.opensearch.settings import OpenSearchSettings
from tests.support.commands import molva
from tests.support.opensearch import StandIn
from topics.errors import Unavailable


def version(number, distribution="opensearch"):
    return 200, {"version": {"number": number, "distribution": distribution}}


def with_password(request, body):
    right = request.headers.get("Authorization") == f"Basic {base64.b64encode(b'molva:r1ght/@').decode()}"
    return version("3.5.0") if right else (401, b"Unauthorized")


@pytest.fixture
def refusal(capfd, monkeypatch, tmp_path):
    def start(url, role="up", **settings):
        for name, value in {"url": url, **settings}.items():
            monkeypatch.setenv(f"MOLVA_OPENSEARCH_{name.upper()}", value)
        status, _, error = molva(capfd, role, "--data", tmp_path / "data", "--port", 0)
        assert status == 2
        assert error.count("\n") == 1
        return error

    return start


@pytest.mark.parametrize("role", ["up", "serve"])
def test_an_unreachable_cluster_is_named_without_its_password(refusal, role):
    error = refusal(f"http://molva:secret@127.0.0.1:{(port := free_port())}", role)
    assert f"No OpenSearch node answers at http://127.0.0.1:{port}." in error


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (version("2.19.1"), "is 2.19.1, and Molva needs 3.0 or later."),
        (version("8.15.0", None), "is not OpenSearch."),
        ((200, b"<html>"), "is not OpenSearch."),
        (
            (403, {"error": {"type": "security_exception", "reason": "no permissions for [x]"}}),
            "no permissions for [x]",
        ),
    ],
)
def test_a_cluster_that_cannot_be_used_is_refused(refusal, answer, cause):
    with StandIn() as server:
        server.answer = lambda request, body: answer
        assert cause in refusal(server.url)


@pytest.mark.parametrize("url", ["localhost:9200", "http://", "http://host:port", "http://a:1,,"])
def test_a_bad_url_is_refused(refusal, url):
    assert "opensearch.url must be like" in refusal(url)


def test_a_password_is_sent_and_a_wrong_one_is_named(refusal):
    with StandIn() as server:
        server.answer = with_password
        Connection(OpenSearchSettings(url=server.url, username="molva", password="r1ght/@")).check()
        Connection(OpenSearchSettings(url=server.url.replace("//", "//molva:r1ght%2F%40@"))).check()
        assert "refuses a client with no opensearch.username." in refusal(server.url)
        assert "refuses the password of molva." in refusal(server.url, username="molva", password="wrong")


def test_the_next_node_is_tried():
    with StandIn() as server:
        server.answer = lambda request, body: version("3.0.0")
        connection = Connection(OpenSearchSettings(url=f"http://127.0.0.1:{free_port()}, {server.url}"))
        for _ in range(3):
            connection.check()


def test_a_certificate_is_verified(tmp_path, refusal):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key := tmp_path / "key.pem", "-out", certificate := tmp_path / "cert.pem"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    subprocess.run([*request, *subject, *files], check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    tls.load_verify_locations(certificate)
    tls.verify_mode = ssl.CERT_REQUIRED
    with StandIn(tls=tls) as server:
        server.answer = lambda request, body: version("3.5.0")
        own = {"ca_file": str(certificate), "cert_file": str(certificate), "key_file": str(key)}
        Connection(OpenSearchSettings(url=server.url, **own)).check()
        assert "certificate verify failed" in refusal(server.url)
        assert "opensearch.ca_file" in refusal(server.url, ca_file=str(tmp_path / "none.pem"))


def test_an_answer_from_some_of_the_shards_is_no_answer():
    with StandIn() as server:
        partial = {"_shards": {"total": 2, "successful": 1, "failed": 0}, "hits": {}}
        server.answer = lambda request, body: (200, {"responses": [partial]})
        with pytest.raises(Unavailable, match="failed shards"):
            Connection(OpenSearchSettings(url=server.url)).search_many([("index", {})])


@pytest.mark.parametrize("seed", range(5))
def test_the_text_for_opensearch_keeps_every_term_at_its_position(seed):
    rng, pieces = random.Random(seed), ["Wi-Fi", "牛肉面", "çayları", "C++", "a", " ", " ", "|", "\n", "😀", VALUE_GAP]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(50)]
    tokens = Tokenizer()(texts, np.array([rng.choice([0, 1, 1 << 16]) for _ in texts]))
    all_tokens = zip(tokens.terms[tokens.entries].tolist(), tokens.positions.tolist(), strict=True)
    for text, count in zip(token_texts(tokens), tokens.counts.tolist(), strict=True):
        expected, last = "", None
        for _ in range(count):
            term, position = next(all_tokens)
            expected += ("" if last is None else "| \n"[min(position - last, 2)]) + term_text(term)
            assert position >= (last or 0)
            last = position
        assert text == expected
