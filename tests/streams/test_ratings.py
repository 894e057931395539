import random
from collections import Counter

import pytest

from processors.ratings.totals import ClusterTotals, Totals
from processors.state.table import Tables
from topics.ratings import Vote
from topics.reviews import Aspect


@pytest.mark.parametrize("seed", range(5))
def test_any_history_of_votes_gives_the_ratings_of_those_that_stand(seed):
    rng, totals, current, published = random.Random(seed), ClusterTotals(Tables()), {}, {}
    for _ in range(200):
        moves = []
        for review in rng.sample(range(30), rng.choice((1, 5))):
            aspects = rng.choices([Aspect("food", "positive"), Aspect("food", "negative")], k=rng.randrange(2))
            stars = rng.choice([1, 10 / 3, 4.5, 5, None] if aspects else [0.1, 2])
            vote = Vote(rng.choice("abc"), stars, rng.choice(["", "x"]), f"2024-0{rng.randint(1, 3)}", aspects)
            moves.append((current.get(review), new := vote if rng.random() < 0.7 else None))
            current[review] = new
        published |= {head: own and own.rating(head) for head, own in totals.move(moves).items()}
        for head, rating in published.items():
            votes = [vote for vote in current.values() if vote and vote.head == head]
            assert bool(rating) == bool(votes)
            if stars := [vote.stars for vote in votes if vote.stars is not None]:
                assert (rating.count, rating.average) == (len(stars), pytest.approx(sum(stars) / len(stars), abs=1e-4))
                months = Counter(vote.month for vote in votes if vote.stars is not None)
                assert {month: sum(one.counts) for month, one in rating.months.items()} == months
            if rating:
                assert sum(a.positive + a.negative for a in rating.aspects) == sum(len(vote.aspects) for vote in votes)


def test_a_rating_stays_small_however_many_sources_and_months_vote():
    totals = Totals()
    for n in range(5000):
        totals.add(Vote("a", 4, f"source {n}", f"{n:04}-01", []), 1)
    rating = totals.rating("a")
    assert (rating.count, len(rating.sources), len(rating.months), max(rating.months)) == (5000, 500, 1200, "4999-01")
