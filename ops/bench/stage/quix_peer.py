"""Quix Streams' side of the stage benchmark. It runs in an environment of its own, so it imports nothing of Molva."""

import sys
from typing import Any

from quixstreams import Application


def add(event: dict[str, Any], state: Any) -> dict[str, Any]:
    total = state.get("total", 0) + event["amount"]
    state.set("total", total)
    return {"user": event["user"], "total": total}


if __name__ == "__main__":
    brokers, prefix, folder = sys.argv[1:]
    app = Application(
        broker_address=brokers,
        consumer_group=prefix,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=1.0,
        state_dir=folder,
        loglevel="WARNING",
    )
    app.dataframe(app.topic(f"{prefix}.events")).apply(add, stateful=True).to_topic(app.topic(f"{prefix}.totals"))
    app.run()
