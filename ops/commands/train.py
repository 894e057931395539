"""Fit a rule set to your own data.

examples:
  molva train match companies.csv pairs.csv --out rules.json
  molva train sentiment reviews.ndjson --out rules.json
  molva train spam exported.ndjson --out rules.json
"""

from argparse import ArgumentParser

from ops.options import add_commands


def configure(parser: ArgumentParser) -> None:
    add_commands(parser.add_subparsers(title="subjects", metavar="SUBJECT", required=True), "ops.training")
