"""A Faust agent with a Table, for the stage benchmark.

It runs at least once, which is the cheaper of its two guarantees.
"""

import sys
from typing import Any

import faust

if __name__ == "__main__":
    brokers, prefix, folder = sys.argv[1:]
    app = faust.App(
        prefix,
        broker=f"kafka://{brokers}",
        store="rocksdb://",
        datadir=folder,
        topic_partitions=1,
        web_enabled=False,
        stream_buffer_maxsize=32_768,
        broker_max_poll_records=5000,
        producer_linger=0.005,
    )
    totals = app.Table("totals", default=int, options={"driver": "rocksdict"})
    output = app.topic(f"{prefix}.totals")

    async def add(events: Any) -> None:
        async for event in events:
            user = event["user"]
            total = totals[user] = totals[user] + event["amount"]
            await output.send(key=user.encode(), value={"user": user, "total": total})

    app.agent(app.topic(f"{prefix}.events"))(add)
    faust.Worker(app, loglevel="error", quiet=True).execute_from_commandline()
