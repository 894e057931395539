"""A worker that is killed at one point of normalize's first batch with records in it."""

import os
import signal
import sys

from ops.cli import run
from streams.runtime.transaction import StreamTask

point, commit = sys.argv[1], StreamTask._commit


def die():
    os.kill(os.getpid(), signal.SIGKILL)


class DiesInCommit:
    """The broker has the request, or soon will, and the worker never hears the answer."""

    def __init__(self, producer):
        self._producer = producer

    def commit_transaction(self, timeout):
        try:
            self._producer.commit_transaction(0.001)
        finally:
            die()


def fatal_commit(owner):
    if owner._node.name != "normalize" or not any(owner._task.tables.rows()):
        return commit(owner)
    owner._producer.flush()
    if point == "inside":
        owner._producer = DiesInCommit(owner._producer)
    if point != "before":
        commit(owner)
    return die()


StreamTask._commit = fatal_commit
sys.exit(run(["worker"]))
