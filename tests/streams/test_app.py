import asyncio

import pytest

from streams.app import App


@pytest.fixture(autouse=True)
def leave_the_interpreter_alone(monkeypatch):
    monkeypatch.setattr("streams.app.collect_seldom", lambda: None)
    monkeypatch.setattr("streams.app.sys.setswitchinterval", lambda seconds: None)


def run_with_timers(*jobs):
    async def run():
        app = App("timers")
        for job in jobs:
            app.timer(0.01)(job)
        await asyncio.wait_for(app.run_until_stopped(), 60)

    asyncio.run(run())


def test_a_timer_that_fails_runs_again_and_the_others_go_on(caplog):
    failures = []

    async def measure():
        failures.append(1)
        raise OSError("no such disk")

    async def stop_after_three_failures(app):
        if len(failures) >= 3:
            app.stopping.set()

    run_with_timers(measure, stop_after_three_failures)
    assert caplog.text.count("measure failed, and will run again.") >= 3
    assert "no such disk" in caplog.text


def test_a_timer_that_fails_while_the_process_stops_logs_no_error(caplog):
    async def read_a_closed_store(app):
        app.stopping.set()
        raise OSError("closed")

    run_with_timers(read_a_closed_store)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
