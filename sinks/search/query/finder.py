"""Completing a name, and top lists. Both leave out closed objects."""

import numpy as np

from sinks.search.errors import Deadline
from sinks.search.query.filters import Filter
from sinks.search.query.hits import Hits
from sinks.search.query.reader import Reader
from sinks.search.query.scoring import NO_HITS, NO_SCORES, Scorer, among
from sinks.search.records import LISTED
from sinks.search.results import Found, Request
from sinks.search.snapshot import Snapshot
from sinks.search.understanding.plan import Plan
from sinks.search.understanding.planner import Planner
from sinks.search.understanding.ranking import closeness, completion_score, local_score
from sinks.search.understanding.syntax import name_pieces
from sinks.search.understanding.validation import check_place


def complete(snapshot: Snapshot, request: Request, deadline: Deadline) -> Found:
    check_place(snapshot.rules, request)
    reader = Reader(index := snapshot.indexes["object"], snapshot.postings, LISTED, deadline)

    def run(plan: Plan) -> Found:
        scorer, clauses = Scorer(reader), [clause for clause in plan.clauses if clause.role == "must"]
        hits = Hits(*scorer.match(clauses)) if clauses else Hits(NO_HITS, NO_SCORES)
        wanted = Filter(snapshot, "object", request.conditions).keep(hits.documents)
        hits = hits[wanted & ~index.doc_values.closed[hits.documents]].around(snapshot, request)
        if len(documents := hits.documents):
            as_typed = among(documents, scorer.match([clause.as_typed() for clause in clauses])[0])
            whole, begins = (scorer.holds(clause, documents) for clause in plan.clauses[-2:])
            hits.scores = completion_score(as_typed, whole, begins, index.rating("rating.reviews")[documents])
            if hits.distances is not None:
                hits.scores *= closeness(hits.distances)
        return hits.page(snapshot, request, hits.scores, plan)[0]

    planner = Planner(reader, snapshot.synonyms, request.correct, names=True, completing=True)
    return planner.search(name_pieces(request.text, index.schema), run, lambda found: found.total > 0)


def top_list(snapshot: Snapshot, request: Request) -> Found:
    check_place(snapshot.rules, request)
    index, documents = snapshot.indexes["object"], Filter(snapshot, "object", request.conditions).documents(LISTED)
    hits = Hits(documents, index.rating("rating.score")[documents])
    hits = hits[~np.isnan(hits.scores) & ~index.doc_values.closed[documents]].around(snapshot, request)
    values = hits.scores if hits.distances is None else local_score(hits.scores, hits.distances)
    return hits.page(snapshot, request, values, Plan([], []))[0]
