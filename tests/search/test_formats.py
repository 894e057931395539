"""XML, and the OpenAPI document against the service that it describes."""

import http.client
from urllib.parse import urlsplit
from xml.etree import ElementTree

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.search.fed import FedSystem, cluster, review
from topics.pages import PageDocument

# Named one by one: generated requests must never reach a route that could open a connection, as the crawler's do.
READS = (
    "/v1/search /v1/complete /v1/best /v1/stats /v1/index /v1/changes /v1/ratings /v1/reviews /v1/pages /v1/objects "
    "/v1/cluster-ratings /v1/reviews/{id} /v1/pages/{id} /v1/objects/{id} /v1/objects/{id}/ratings"
).split()
TEXT = "0 <b>soup</b> & \x01\r\n]]>"


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with FedSystem(tmp_path_factory.mktemp("formats")) as running:
        running.put(
            review("0", TEXT, rating=4, object_id="0", attributes={'a "b" <c>': [1, None]}),
            cluster("0", "0 Inn", lat=1.0, lon=2.0),
            PageDocument(id="http://inn.test/", text=TEXT),
        )
        yield running


@pytest.fixture(scope="module")
def schema(system):
    document = system.get("/openapi.json")
    paths = {path: {"get": document["paths"][path]["get"]} for path in READS}
    return schemathesis.openapi.from_dict(document | {"paths": paths})


def fetch(system, path, accept):
    connection = http.client.HTTPConnection(urlsplit(system.url).netloc)
    connection.request("GET", path, headers={"Accept": accept})
    response = connection.getresponse()
    body = response.read()
    connection.close()
    return response.getheader("Content-Type"), body


def test_xml_holds_any_text_and_any_key(system):
    answer = ElementTree.fromstring(fetch(system, "/v1/reviews/0", "application/xml")[1])
    assert answer.findtext("text") == TEXT.replace("\x01", "\ufffd")
    entry = answer.find("attributes/entry")
    assert (entry.get("key"), entry[0].text, entry[1].get("null")) == ('a "b" <c>', "1", "true")


def test_a_problem_comes_as_xml_too(system):
    form, body = fetch(system, "/v1/search?limit=0", "text/xml")
    assert (form, ElementTree.fromstring(body).findtext("{*}parameter")) == ("application/problem+xml", "limit")


@pytest.mark.parametrize(
    ("accept", "form"),
    [
        ("*/*", "json"),
        ("application/json, application/xml", "json"),
        ("application/json;q=0.5, application/xml", "xml"),
        ("application/xml;q=0", "json"),
        ("text/html,application/xml;q=0.9,*/*;q=0.8", "json"),
    ],
)
def test_accept_picks_the_format(system, accept, form):
    assert fetch(system, "/v1/stats", accept)[0] == f"application/{form}"


@pytest.mark.parametrize("path", READS)
def test_answers_conform_to_the_openapi_document(system, schema, path):
    @hypothesis.given(
        schema[path]["GET"].as_strategy(), hypothesis.strategies.sets(hypothesis.strategies.integers(0, 20))
    )
    @hypothesis.settings(
        max_examples=60 if path == "/v1/search" else 8,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    def conforms(case, kept):
        # With every parameter made up at once, nearly all requests would be refused before they did anything.
        required = {parameter.name for parameter in case.operation.query if parameter.is_required}
        given = enumerate((case.query or {}).items())
        case.query = {name: value for n, (name, value) in given if name in required or (n in kept and name != "after")}
        checks = [not_a_server_error, content_type_conformance, response_schema_conformance]
        case.call_and_validate(base_url=system.url, checks=checks)

    conforms()
