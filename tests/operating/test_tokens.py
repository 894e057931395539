"""A cluster that admits clients by SASL/OAUTHBEARER, and ends a connection when its token expires."""

import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaException

from ops.broker.local import reserve_ports
from ops.local.claims import free_port
from tests.support.kafka import eventually, local_broker
from tests.support.systems import KafkaSystem
from topics.errors import MolvaError, Unavailable
from topics.kafka import clients
from topics.kafka.provision import ensure_topics
from topics.kafka.tokens import TokenSource
from topics.settings import KafkaSettings


def signing_in(provider, config, brokers="127.0.0.1:1", **client):
    client = {"security.protocol": "SASL_PLAINTEXT", "sasl.oauthbearer.config": config} | client
    return {"brokers": brokers, "token_provider": f"tests.support.tokens:{provider}", "client": client}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("tokens"), f"127.0.0.1:{free_port()}"
    plain, controller = (f"127.0.0.1:{port}" for port in reserve_ports(folder))
    properties = {
        "listeners": f"PLAINTEXT://{plain},SASL_PLAINTEXT://{address},CONTROLLER://{controller}",
        "advertised.listeners": f"PLAINTEXT://{plain},SASL_PLAINTEXT://{address}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "OAUTHBEARER",
        "connections.max.reauth.ms": "3600000",  # with any limit, a session also ends with its token
        "listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config": (
            "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
            'unsecuredLoginStringClaim_sub="broker";'
        ),
    }
    with local_broker(folder, properties) as broker:
        ensure_topics(KafkaSettings(brokers=broker.address), timeout=120)
        yield SimpleNamespace(plain=broker.address, address=address)


@pytest.mark.kafka
@pytest.mark.slow
def test_the_whole_system_signs_in_and_outlives_its_tokens(cluster, tmp_path):
    kafka = signing_in("unsecured", "10", cluster.address)
    with KafkaSystem(tmp_path, cluster.plain, partitions=1, kafka=kafka) as system:
        expired = time.time() + 10
        system.publish("reviews", [{"id": "1", "text": "kumquat sorbet"}])
        system.settle()
        eventually(lambda: time.time() > expired)
        system.publish("reviews", [{"id": "2", "text": "a kumquat tart with cream"}])
        system.settle()
        assert sorted(system.search("kumquat")) == ["1", "2"]
        assert all(stage["owners"] for stage in system.get("/v1/status")["stages"] if stage["name"] == "records")
        assert all(child.running for child in system.children.values())


@pytest.mark.kafka
def test_clients_that_nobody_polls_recover_from_an_outage_of_the_provider(cluster, tmp_path):
    calls = tmp_path / "calls"
    kafka = KafkaSettings(**signing_in("unsecured", f"3 {calls}", cluster.address))
    with closing(clients.consumer(kafka, "idle")) as consumer:
        idle = clients.admin(kafka), clients.producer(kafka), consumer

        def answers(client):
            try:
                return client.list_topics(timeout=1).topics
            except KafkaException:
                return None

        assert all(eventually(lambda client=client: answers(client)) for client in idle)
        calls.write_text("down\n")
        eventually(lambda: not any(map(answers, idle)))
        calls.unlink()
        eventually(lambda: all(map(answers, idle)))


@pytest.mark.kafka
def test_a_token_that_the_brokers_refuse_is_named(cluster):
    with pytest.raises(MolvaError, match=r"refuse the connection.*invalid_token"):
        ensure_topics(KafkaSettings(**signing_in("unreadable", "", cluster.address)), timeout=3)


@pytest.mark.parametrize("provider", ["unsecured", "in_milliseconds"])
def test_a_token_is_shared_for_half_of_its_life(provider, monkeypatch):
    source, began = TokenSource(f"tests.support.tokens:{provider}", "100"), 1_800_000_000
    expiries = []
    for seconds in (0, 49, 51, 100):
        monkeypatch.setattr(time, "time", lambda seconds=seconds: began + seconds)
        expiries.append(source.token()[1] - began)
    assert expiries == [100, 100, 151, 151]


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        (signing_in("absent", "60"), MolvaError, "cannot be imported.*absent"),
        (signing_in("without_expiry", "60"), MolvaError, "must return a token and the time"),
        (signing_in("unsecured", "-60"), Unavailable, "in the past"),
        (signing_in("unsecured", "soon"), Unavailable, "failed with ValueError.*soon"),
        (signing_in("unsecured", "60", **{"sasl.mechanisms": "PLAIN"}), MolvaError, "needs the mechanism"),
        (signing_in("unsecured", "60", **{"security.protocol": "SSL"}), MolvaError, "over SASL_SSL"),
    ],
)
def test_a_fault_of_the_provider_is_named(settings, error, cause):
    with pytest.raises(error, match=cause):
        clients.admin(KafkaSettings(**settings))
