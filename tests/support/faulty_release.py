"""A role from a release with a fault: a stage fails on the source `breaks-stage`, and a sink on `breaks-sink`."""

import sys

from ops.cli import run
from sinks.documents.sink import DocumentSink
from streams.records import owner

analyze, apply = owner.analyze, DocumentSink.apply


def faulty_analyze(record, *rest):
    if record.source == "breaks-stage":
        raise ZeroDivisionError(record.text)
    return analyze(record, *rest)


def faulty_apply(sink, topic, records):
    if any(key.startswith("review:breaks-sink:") for key, _ in records):
        raise ZeroDivisionError
    apply(sink, topic, records)


owner.analyze, DocumentSink.apply = faulty_analyze, faulty_apply
sys.exit(run(sys.argv[1:]))
