from argparse import Namespace

import pytest

from ops.broker.jars import Jar, classpath, maven_mirror
from ops.settings import UpSettings, load_settings
from sinks.api.settings import ServiceSettings
from streams.settings import WorkerSettings
from topics.errors import MolvaError
from topics.settings import KafkaSettings


def test_flags_beat_the_environment_which_beats_the_file(tmp_path):
    (tmp_path / "m.toml").write_text('[kafka]\nprefix = "file"\npartitions = 3\nbrokers = "file:1"')
    environment = {"MOLVA_KAFKA_PARTITIONS": "5", "MOLVA_KAFKA_BROKERS": "env:1"}
    args = Namespace(config=tmp_path / "m.toml", **{"kafka.brokers": "flag:1", "kafka.partitions": None})
    kafka = load_settings(args, environment).get(KafkaSettings)
    assert (kafka.prefix, kafka.partitions, kafka.brokers) == ("file", 5, "flag:1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[kafak]\na=1", r"mean \[kafka\]"),
        ("[kafka]\nbroker='x'", "broker"),
        ("port=1", "under a section"),
        ("[", "TOML"),
    ],
)
def test_a_wrong_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "m.toml").write_text(text)
    with pytest.raises(MolvaError, match=message):
        load_settings(Namespace(config=tmp_path / "m.toml"), {})


def service_links(name, host, port):
    """What Kubernetes puts into a pod for one Service."""
    prefix, url = name.upper().replace("-", "_"), f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"
    own = {"SERVICE_HOST": host, "SERVICE_PORT": port, "SERVICE_PORT_HTTP": port, "PORT": url, f"PORT_{port}_TCP": url}
    own |= {f"PORT_{port}_TCP_{key}": value for key, value in {"PROTO": "tcp", "PORT": port, "ADDR": host}.items()}
    return {f"{prefix}_{key}": value for key, value in own.items()}


@pytest.mark.parametrize("host", ["10.96.0.7", "fd00:10:96::7"])
@pytest.mark.parametrize("service", ["molva", "molva-service", "molva-worker-metrics"])
def test_the_address_of_a_kubernetes_service_is_no_setting(service, host):
    assert load_settings(None, service_links(service, host, "80")).values == {}


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ({"MOLVA_SERVICE_HOST": "0.0.0.0"}, ("0.0.0.0", 8080)),
        ({"MOLVA_SERVICE_PORT": "9000"}, ("127.0.0.1", 9000)),
        ({"MOLVA_SERVICE_HOST": "::", "MOLVA_SERVICE_PORT": "9000"}, ("::", 9000)),
    ],
)
def test_an_address_that_is_set_on_purpose_counts_beside_a_kubernetes_service(given, address):
    given = given | {"MOLVA_WORKER_METRICS_PORT": "80"}
    for environment in (given, service_links("molva", "10.96.0.7", "80") | given):
        settings = load_settings(None, environment)
        assert (settings.get(ServiceSettings).host, settings.get(ServiceSettings).port) == address
        assert settings.get(WorkerSettings).metrics_port == 80


def test_the_users_maven_mirror_is_found(tmp_path):
    mirrors = (("*,!central", "no"), ("*", "any"), ("other, central", "named"))
    listed = "".join(f"<mirror><mirrorOf>{of}</mirrorOf><url>{url}</url></mirror>" for of, url in mirrors)
    (tmp_path / "s.xml").write_text(f'<settings xmlns="urn:maven"><mirrors>{listed}</mirrors></settings>')
    assert (maven_mirror(tmp_path / "s.xml"), maven_mirror(tmp_path / "none.xml")) == ("named", None)


def test_a_jar_with_the_wrong_sum_is_not_kept(tmp_path):
    import functools
    import http.server
    import threading

    (tmp_path / "g/a/1").mkdir(parents=True)
    (tmp_path / "g/a/1/a-1.jar").write_bytes(b"damaged")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        settings = UpSettings(cache=str(tmp_path / "cache"), maven_repository=f"http://127.0.0.1:{mirror.server_port}")
        with pytest.raises(MolvaError, match="SHA-256"):
            classpath(settings, [Jar("0" * 64, "g", "a", "1")])
        mirror.shutdown()
    assert list((tmp_path / "cache/jars").iterdir()) == []
