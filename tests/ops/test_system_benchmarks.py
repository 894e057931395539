"""The benchmarks of the whole system check their own answers, so a quick run of each is a test."""

import json

import pytest

from ops.cli import run


@pytest.mark.kafka
@pytest.mark.parametrize(
    ("name", "figure"),
    [
        ("stage", "molva_events_per_cpu_s"),
        ("pipeline", "events_per_cpu_s"),
        ("latency", "p99_s"),
        ("workers", "ratio"),
        ("startup", "ready_s"),
        ("flush", "bulk_ratio"),
    ],
)
def test_a_quick_run_gives_right_answers_and_its_figure(name, figure, capsys):
    assert run(["bench", name, "--quick", "--no-peer"]) == 0
    assert json.loads(capsys.readouterr().out)[figure] > 0
