"""The routes' searches on OpenSearch: by words, by the start of a name, and for top lists."""

from sinks.opensearch.client import Json
from sinks.opensearch.documents.layout import rules_of
from sinks.opensearch.documents.reader import OpenSearchDocuments
from sinks.opensearch.indexes import all_of, term
from sinks.opensearch.search import formulas
from sinks.opensearch.search.dictionary import BatchingPlanner, Session, Words
from sinks.opensearch.search.execution import Execution
from sinks.opensearch.search.filters import filters_of
from sinks.opensearch.search.hits import Order, Pager
from sinks.opensearch.search.scoring import Scorer
from sinks.search.records import LISTED
from sinks.search.results import Found, Request
from sinks.search.understanding.plan import Plan
from sinks.search.understanding.question import read_question
from sinks.search.understanding.synonyms import Synonyms
from sinks.search.understanding.syntax import name_pieces
from sinks.search.understanding.validation import check_place

_OPEN = term("closed", 0)


class OpenSearchSearcher:
    def __init__(self, session: Session, documents: OpenSearchDocuments, synonyms: Synonyms) -> None:
        self.rules, self.documents = rules_of(session.indexes.definition), documents
        self._session, self._synonyms = session, synonyms
        self._pager = Pager(session, documents.fetcher, self.rules.name)

    def search(self, request: Request) -> Found:
        schemas, objects = self.rules.schemas, request.type == "object"
        question = read_question(schemas[request.type], request, lambda key: self.documents.head_of(key) or key)
        words = Words(self._session, schemas[request.type], question.least)
        reviews = Words(self._session, schemas["review"], LISTED) if objects else None
        planner = BatchingPlanner(words, self._synonyms, request.correct, names=objects, mentions=reviews)

        def run(plan: Plan) -> Found:
            return Execution(self.rules, request, question, plan, words, reviews).run(self._pager)

        return planner.search(question.pieces, run, lambda found: found.total > 0)

    def complete(self, request: Request) -> Found:
        words = Words(self._session, schema := self.rules.schemas["object"], LISTED)
        filters, distance = self._open_objects(request)

        def run(plan: Plan) -> Found:
            if not (clauses := [clause for clause in plan.clauses if clause.role == "must"]):
                return Found(0, [], [], None, plan, [])
            typed = [clause.as_typed() for clause in clauses]
            scorer = Scorer(words, [*plan.clauses, *typed])
            names = (scorer.matching([clause]) for clause in plan.clauses[-2:])
            scoring, score = formulas.completion_score(scorer.hits(typed), *names)
            if distance:
                score = score.times(formulas.closeness(distance["kilometres"]))
            hits = {"bool": {"filter": [scorer.hits(clauses), *filters], "should": scoring}}
            body = {"query": {"script_score": {"query": hits, "script": score.script}}}
            return self._pager.page(request, plan, body, Order("_score"), distance).found

        planner = BatchingPlanner(words, self._synonyms, request.correct, names=True, completing=True)
        return planner.search(name_pieces(request.text, schema), run, lambda found: found.total > 0)

    def top_list(self, request: Request) -> Found:
        filters, distance = self._open_objects(request)
        order = Order(formulas.local_score(distance["kilometres"]) if distance else "rated_score")
        body = {"query": all_of({"exists": {"field": "rated_score"}}, *filters)}
        return self._pager.page(request, Plan([], []), body, order, distance).found

    def _open_objects(self, request: Request) -> tuple[list[Json], dict[str, formulas.Formula]]:
        """The filters for those that a request asks for, and the formula of their distance if it names a place."""
        check_place(self.rules, request)
        always, _, kilometres = filters_of(self._session, self.rules, request, request.conditions, _OPEN)
        return [_OPEN, *always], {"kilometres": kilometres} if kilometres else {}
