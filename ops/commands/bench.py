"""Run a benchmark: Molva and its peer on the same work, in one run.

examples:
  molva bench search --quick
  molva bench faults --quick --opensearch
  molva bench dedup --size 200000 --seed 7
  molva bench pipeline companies.csv reviews.ndjson --partitions 12 --no-peer
"""

import pkgutil
from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    found = pkgutil.iter_modules([str(Path(__file__).parent.parent / "bench")])
    parser.add_argument("name", choices=sorted(module.name for module in found if module.name != "harness"))
    parser.add_argument("files", nargs="*", help="your own input, in place of the generated one")
    parser.add_argument("--quick", action="store_true", help="a small run that only shows that the answers are right")
    parser.add_argument("--size", type=int, help="how many items to generate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-peer", action="store_true", help="measure Molva alone")
    parser.add_argument(
        "--partitions",
        type=int,
        default=2,
        metavar="N",
        help="for pipeline, workers, latency, faults and opensearch (default: 2)",
    )
    parser.add_argument("--opensearch", action="store_true", help="for faults: serve from two local OpenSearch nodes")


def run(args: Namespace) -> None:
    import importlib
    import json
    import tempfile

    from ops.bench import Options
    from topics.errors import MolvaError

    if args.opensearch and args.name != "faults":
        raise MolvaError("--opensearch is for `molva bench faults`. See also `molva bench opensearch`.")
    benchmark = importlib.import_module(f"ops.bench.{args.name}")
    size = args.size or (benchmark.QUICK_SIZE if args.quick else benchmark.SIZE)
    with tempfile.TemporaryDirectory(prefix="molva-bench-") as scratch:
        options = Options(
            size, args.seed, args.quick, Path(scratch), args.files, not args.no_peer, args.partitions, args.opensearch
        )
        figures = benchmark.run(options)
    rounded = {name: float(f"{value:.4g}") if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps({"benchmark": args.name, "size": size, "seed": args.seed, **rounded}, indent=2))
