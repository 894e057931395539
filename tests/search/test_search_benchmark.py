import importlib.util

import pytest

from ops.bench import Options, search


@pytest.mark.kafka
def test_the_quick_benchmark_agrees_with_its_peer_and_loads_the_service(tmp_path):
    peer = bool(importlib.util.find_spec("tantivy"))
    figures = search.run(Options(search.QUICK_SIZE, 1, True, tmp_path, peer=peer))
    assert figures.get("same_totals", 1) == 1
    assert figures["http_events_per_s"] > 0
    assert {"molva_phrases_p99_ms", "http_search_p99_ms", "http_rating_p99_ms"} <= figures.keys()
