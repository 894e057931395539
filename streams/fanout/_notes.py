"""Decisions that the query service shows reach it through the match stage."""

from streams.shares import Share
from streams.stage import Context
from topics.catalogue import CATALOGS
from topics.decisions import Decision
from topics.internal.identity import Note


def note_share(decision: Decision, context: Context) -> Share:
    return Share(CATALOGS, context.partition, "note", Note(decision.value, decision.attributes))
