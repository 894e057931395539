"""The `molva` command."""

import argparse
import os
import sys
from collections.abc import Sequence

from topics.discovery import modules
from topics.errors import MolvaError, Refused, Unavailable


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="molva", description="Reviews, companies and pages, live on Apache Kafka.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in modules("ops.commands").items():
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gives one sentence, and no traceback."""
    args = make_parser().parse_args(arguments)
    try:
        status: int = args.run(args) or 0
        sys.stdout.flush()
    except (MolvaError, Refused, Unavailable) as error:
        print(f"molva: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        if error.filename is None:
            raise
        print(f"molva: {error.filename}: {error.strerror}.", file=sys.stderr)
        return 2
    return status


def main() -> None:
    sys.exit(run())
