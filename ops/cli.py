"""The `molva` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from ops.files.progress import showing_progress
from ops.kernel_cache import ensure_kernel_cache
from ops.options import add_commands
from topics.errors import MolvaError, Refused, Unavailable

_SELF_REPORTING = ("demo", "up", "worker", "serve", "rebuild", "archive", "bench")  # they print their own lines


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="molva",
        description="Reviews, companies and pages, live on Apache Kafka.",
        epilog="Start with `molva demo`. `molva COMMAND --help` has examples.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    add_commands(parser.add_subparsers(title="commands", metavar="COMMAND", dest="command_name"), "ops.commands")
    return parser


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gives one sentence, and no traceback."""
    parser = make_parser()
    args = parser.parse_args(arguments)
    if "run" not in args:
        from importlib.metadata import version

        print(f"molva {version('molva')}" if args.version else parser.format_help())
        return 0
    try:
        ensure_kernel_cache(_data_directory(args))
        with nullcontext() if args.command_name in _SELF_REPORTING else showing_progress(f"molva {args.command_name}"):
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


def _data_directory(args: argparse.Namespace) -> Path | None:
    if "storage.data" not in args:
        return None
    from ops.settings import load_settings
    from processors.state.settings import StorageSettings

    return Path(load_settings(args).get(StorageSettings).data)


def main() -> None:
    sys.exit(run())
