"""A worker that converts a few rows at a time, and is killed after its third such transaction."""

import os
import signal
import sys
from itertools import count

from ops.cli import run
from streams.runtime import transaction
from streams.upgrade import conversion

steps, done = transaction.upgrade_steps, count(1)


def fatal_steps(node, *rest):
    for messages in steps(node, *rest):
        yield messages
        if node.name == "records" and next(done) == 3:
            os.kill(os.getpid(), signal.SIGKILL)


transaction.upgrade_steps, conversion.STEP_ROWS = fatal_steps, 8
sys.exit(run(["worker"]))
