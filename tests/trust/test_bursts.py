"""Which crowds of votes are bursts, and what they cost."""

import random

import pytest

from processors.duplicates.sketch import raw_sketch_of
from processors.quality.rules import QualityRules
from processors.ratings.poll import Poll
from processors.records.ballots import ballot_of, wording_of
from processors.rules import RuleSet
from processors.state.table import Tables
from tests.support.prose import prose
from tests.support.votes import at, history, mob, vote
from topics.reviews import ReviewDocument, read_review
from topics.validation.fields import present

RULE = RuleSet().get(QualityRules).object_burst


def ballots(events):
    found = {}
    for review in map(read_review, map(present, events)):
        document = ReviewDocument(id=review.id, status="published", object_id=review.object.id)
        for name in ("rating", "text", "published_at", "author", "author_id"):
            setattr(document, name, getattr(review, name))
        found[review.id] = ballot_of(document, 0, wording_of(raw_sketch_of(review)), None, None)
    return found


def crowd(count, minutes, stars=(5, 5, 4, 4, 3, 2, 1), days=0, name="guest"):
    """Honest votes, each in its own words."""
    rng = random.Random(count)
    return [
        vote(f"{name}{n}", rng.choice(stars), at(days=days, minutes=n * minutes), text=prose(f"{name}{n}", 20))
        for n in range(count)
    ]


def undated(events):
    return [event | {"published_at": None} for event in events]


SLOGANS = ["Best pizza in the whole town", "Simply the best pizza ever", "You have to try this pizza"]


@pytest.mark.parametrize(
    ("honest", "attack", "signs"),
    [
        (history(), mob(200, text="Boycott this place!"), ["alike", "skewed"]),
        (history(), mob(120, minutes=20), ["skewed"]),
        (history(), mob(45, minutes=480), ["skewed"]),
        (history(), mob(1200, minutes=72), ["skewed"]),
        (history(), [v | {"published_at": v["published_at"][:10]} for v in mob(30)], ["skewed"]),
        (history((2, 3, 4)), mob(40, stars=5), ["skewed"]),
        (history(), [v | {"text": f"{SLOGANS[n % 3]}, {n}"} for n, v in enumerate(mob(40, stars=5))], ["alike"]),
        ([], mob(40, text="Crooks!"), ["alike"]),
        (crowd(60, 1, days=-3), mob(200), ["skewed"]),
        (crowd(3000, 15, (5, 5, 4, 3), days=-30), mob(100), ["skewed"]),
        ([*history(), vote("earlier", 1, at(days=-9)), vote("later", 1, at(days=9))], mob(50), ["skewed"]),
        (history(), undated(mob(40, text="Boycott this place!")), ["alike", "skewed"]),
    ],
    ids="hour days weeks months bare-dates bought alike new after-a-rush busy bystanders undated".split(),
)
def test_a_burst_is_one_incident_that_holds_the_mob_and_nobody_else(honest, attack, signs):
    outcome = Poll(Tables(), RULE).update(ballots(honest + attack))
    assert outcome.rulings.keys() == {event["id"] for event in attack}
    assert [(incident.signs, incident.waiting) for incident in outcome.incidents.values()] == [(signs, len(attack))]
    assert sum(totals.rating("elm").count for totals in outcome.totals.values()) == len(honest)


@pytest.mark.parametrize(
    "events",
    [
        crowd(200, 1),
        crowd(200, 1, stars=(5,)),
        mob(40, stars=5, text="Very good"),
        history() + crowd(200, 1),
        history() + crowd(200, 1, stars=(5, 5, 5, 4)),
        history((5, 5, 1)) + crowd(200, 1, stars=(5, 5, 5, 1)),
        history() + crowd(500, 0),
        history() + undated(crowd(500, 0, stars=(1,))),
        mob(2000, stars=5, minutes=300, text="The buyer left no comment"),
        history() + mob(12),
    ],
    ids="opening glowing plain famous invited split import undated stock-text few".split(),
)
def test_honest_crowds_and_imports_are_counted(events):
    outcome = Poll(Tables(), RULE).update(ballots(events))
    assert (outcome.rulings, outcome.incidents) == ({}, {})


def test_a_held_burst_is_no_history_to_excuse_the_next():
    second = [vote(f"again{n}", 1, at(days=40, minutes=n)) for n in range(30)]
    incidents = Poll(Tables(), RULE).update(ballots(history() + mob(300) + second)).incidents.values()
    assert [(i.first_day, i.reviews, i.earlier_average) for i in incidents] == [
        ("2025-06-01", 300, 4.67),
        ("2025-07-11", 30, 4.67),
    ]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "fields", [{"text": "Boycott this place!"}, {"author_id": "one"}, {"author": "Guest", "published_at": at()}]
)
def test_a_flood_on_one_company_touches_a_bounded_number_of_rows_for_each_vote(fields, step):
    class Counting:
        reads, rows = 0, {}

        def get_many(self, keys):
            self.reads += len(keys)
            return [self.rows.get(key) for key in keys]

        def get(self, key):
            return self.get_many([key])[0]

        def scan(self, start, end):
            for key in sorted(key for key, row in self.rows.items() if row is not None and start <= key < end):
                yield key, self.get(key)

    base, flood = Counting(), list(ballots(history() + [v | fields for v in mob(3000)]).items())[::step]
    for batches in (flood, [(key, None) for key, _ in flood]):
        for start in range(0, len(flood), 100):
            Poll(tables := Tables(base), RULE).update(dict(batches[start : start + 100]))
            base.rows.update(tables.rows())
    assert base.reads < 20 * len(flood)
    assert not any(row is not None for row in base.rows.values())
