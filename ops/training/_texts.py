"""What the commands that learn from reviews' texts have in common."""

import base64
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from ops.files.options import add_reading

if TYPE_CHECKING:
    from processors.classifier.model import Model
    from processors.rules import RuleSet


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="REVIEWS", help="NDJSON or CSV, or - for standard input")
    parser.add_argument("--out", required=True, metavar="FILE", help="the rule set to write")
    parser.add_argument("--rules", metavar="FILE", help="a rule set to start from, whose other rules are kept")
    parser.add_argument("--from-scratch", action="store_true", help="learn from these reviews alone")
    add_reading(parser)


def encoded(model: "Model") -> str:
    return base64.b64encode(model.pack()).decode()


def write_section(path: str, rules: "RuleSet", name: str, changes: dict[str, object]) -> None:
    """Write the rule set with some keys of one section replaced."""
    from processors.rules import RuleSet

    Path(path).write_bytes(RuleSet(rules.sections | {name: rules.sections.get(name, {}) | changes}).dump())
    print(f"Wrote {path}.", file=sys.stderr)
