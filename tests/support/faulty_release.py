"""A role from a release with a fault: normalize fails on the source `breaks-stage`, and a sink on `breaks-sink`."""

import sys

from ops.cli import run
from sinks.documents.sink import DocumentSink
from streams.fanout import review

fan_out, apply = review.fan_out, DocumentSink.apply


def faulty_fan_out(record, context):
    if record.source == "breaks-stage":
        raise ZeroDivisionError(record.text)
    return fan_out(record, context)


def faulty_apply(sink, topic, records):
    if any(key.startswith("review:breaks-sink:") for key, _ in records):
        raise ZeroDivisionError
    apply(sink, topic, records)


review.fan_out, DocumentSink.apply = faulty_fan_out, faulty_apply
sys.exit(run(sys.argv[1:]))
