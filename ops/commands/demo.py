"""Run everything with a small made-up sample, and print what to try.

examples:
  molva demo
  molva demo --port 9000 --data /tmp/molva-demo
"""

from argparse import Namespace

from ops.commands import up

configure = up.configure


def run(args: Namespace) -> None:
    from ops.local.up import up
    from ops.sample import load_sample
    from ops.settings import load_settings

    settings = load_settings(args)
    if "data" not in settings.values.get("storage", {}):  # the sample stays out of the user's own data
        settings = settings.overlay(storage={"data": "molva-data/demo"})
    up(settings, load_sample)
