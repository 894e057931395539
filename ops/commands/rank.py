"""Rank the sites of an edge list: overall, by topic, and with link farms taken out.

examples:
  molva rank edges.csv
  molva rank edges.parquet --topics seeds.csv --trusted trusted.csv --format csv
"""

import sys
from argparse import ArgumentParser, Namespace

from ops.files.options import add_format


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("edges", help="columns source and target, each a URL or a host, and optionally rel")
    parser.add_argument("--topics", metavar="FILE", help="seed sites of topics: columns site and topic")
    parser.add_argument("--trusted", metavar="FILE", help="trusted sites, needed to find link farms: column site")
    parser.add_argument("--rules", metavar="FILE", help="a rule set")
    add_format(parser)


def run(args: Namespace) -> int:
    import msgspec

    from ops.files.edges import read_seed_files, read_site_graph
    from ops.files.reader import Rejections
    from ops.files.records import read_rules
    from ops.files.writer import write_rows
    from processors.rank.rules import Rules
    from processors.rank.sites import best_first, rank_sites, rounded
    from processors.rank.walk import Walker

    rejections, walker = Rejections(), Walker(read_rules(args.rules).get(Rules))
    seeds = read_seed_files(args.topics, args.trusted, rejections)
    graph = read_site_graph(args.edges, rejections)
    ranks = rank_sites(graph, seeds, walker)
    for warning in ranks.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    farms = msgspec.to_builtins(ranks.farms)
    promoted = {farm["target"]: farm for farm in farms}

    def row(n: int) -> dict[str, object]:
        site, farm = graph.names[n], int(ranks.farm_of[n])
        return {
            "site": site,
            "rank": rounded(ranks.rank[n]),
            "topics": {name: rounded(scores[n]) for name, scores in ranks.topics.items()},
            "spam": farm >= 0,
            "trust": rounded(ranks.trust[n]),
            "farm": farms[farm] if farm >= 0 else promoted.get(site),
        }

    write_rows(map(row, best_first(ranks.rank).tolist()), args.format)
    found = f"{ranks.spam.sum()} satellites in {len(farms)} farms"
    print(
        f"{len(graph.names)} sites, {found}, {rejections.count} rows skipped",
        file=sys.stderr,
    )
    return rejections.status
