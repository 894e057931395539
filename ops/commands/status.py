"""Show the lag and owners of each stage and job, and the age of the answers. Exits with 1 if something is wrong.

examples:
  molva status
  molva status --json --url http://replica-2:8080
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from ops.options import add_url


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print what GET /v1/status answers")
    add_url(parser)


def run(args: Namespace) -> int:
    import json

    from ops.client import Client
    from ops.printing import print_table, printable

    status = Client(args.url).get("/v1/status")
    kafka, steps = status["kafka"], [*status["stages"], *status["jobs"]]
    stuck, losses = [step for step in steps if step["problem"]], status["losses"]
    if args.json:
        print(json.dumps(status, indent=2))
    else:
        link = "connected" if kafka["connected"] else "NOT ANSWERING, so the lags are the last known"
        print(f"Kafka    {kafka['brokers']}, prefix {kafka['prefix']}, {kafka['partitions']} partitions: {link}")
        print(f"Answers  {status['age_seconds']:.0f} s old" + ("" if status["ready"] else ", STILL CATCHING UP") + "\n")
        rows = ((s["name"], s["role"], s["lag"], f"{s['lag_seconds']:.0f} s", _owners(s, kafka)) for s in steps)
        print_table(("NAME", "ROLE", "LAG", "WAITING", "OWNERS"), rows)
        for step in stuck:
            print(f"\nSTUCK    {step['name']}: {printable(step['problem'])}")
        for loss in losses:
            print(f"\nLOST     {loss['detail']}")
        if losses:
            print("\n`molva offsets --accept-loss` clears the reports of losses.")
    down = not status["ready"] or not kafka["connected"] or any(step["unowned"] for step in steps)
    return int(bool(down or stuck or losses))


def _owners(step: dict[str, Any], kafka: dict[str, Any]) -> str:
    if step["role"] == "sink" and not step["group"]:
        return "this replica"
    if not kafka["connected"]:
        return "unknown"
    owners = [f"{owner['name']}@{owner['host']} {owner['partitions']}" for owner in step["owners"]]
    if orphans := step["unowned"]:
        owners.append(f"NO OWNER {orphans}")
    return ", ".join(owners) + (" (rescanning)" if step["rescanning"] else "")
