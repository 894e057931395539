"""A worker that is killed at one point of the records stage's first batch with records in it."""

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


def fatal_commit(task):
    if task._node.name != "records" or not any(task._stage.tables.rows()):
        return commit(task)
    task._producer.flush()
    if point == "inside":
        task._producer = DiesInCommit(task._producer)
    if point != "before":
        commit(task)
    return die()


StreamTask._commit = fatal_commit
sys.exit(run(["worker"]))
