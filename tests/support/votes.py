"""Made-up companies and votes, for the tests of ratings."""

import random
from datetime import datetime, timedelta

from tests.support.prose import prose

START = datetime(2025, 6, 1, 10)
ELM = {"id": "elm", "name": "Elm Corner", "address": "1 Mill Street", "city": "Salem", "country": "US"}
FOX = {"id": "fox", "name": "Copper Fox", "address": "90 Quarry Road", "city": "Salem", "country": "US"}


def at(**later):
    return (START + timedelta(**later)).isoformat() + "Z"


def vote(key, rating, when=None, on="elm", **fields):
    return {"id": key, "rating": rating, "published_at": when, "object": {"id": on}, "author_id": key} | fields


def history(stars=(5, 5, 4), count=21, on="elm"):
    """A vote every twenty days, until a month before the start."""
    return [vote(f"old-{on}{n}", stars[n % len(stars)], at(days=-30 - 20 * n), on) for n in range(count)]


def mob(count, stars=1, minutes=1, first=0, **fields):
    return [vote(f"mob{n}", stars, at(minutes=n * minutes), **fields) for n in range(first, first + count)]


def disputes(seed):
    """A shuffled history as `world.history` gives: mobs, repeat voters, vendors and thieves, with a few decisions."""
    rng, places = random.Random(seed), ["elm", "elm", "twin", "fox"]

    def regular():
        text = rng.choice([None, "Great tacos!", prose(1), prose(2), f"Update, {rng.randrange(3)}: {prose(1)}"])
        when, author = at(days=-rng.randrange(4) * 100), rng.choice(["ann", "bob", None])
        return vote("", rng.choice([0, 2, 5, 5]), when, rng.choice(places), author_id=author, author="Q.", text=text)

    def bomber():
        when, text = at(hours=rng.randrange(60)), rng.choice([None, "Boycott this place!"])
        return vote("", 1, when, rng.choice(places[:3]), author_id=rng.randrange(200), text=text)

    def decision():
        return {
            "value": {"action": rng.choice(["publish", "hide"]), "reason": "read", "incident": rng.choice(["x", None])}
        }

    keys = [{"source": rng.choice("abc"), "id": f"r{n}"} for n in range(75)]
    records = [("reviews", key, regular if n < 30 else bomber) for n, key in enumerate(keys)]
    records += [("decisions", {"id": "moderation/{source}:{id}".format(**key)}, decision) for key in keys[::7]]
    settled = [("objects", place) for place in (ELM, ELM | {"id": "twin"}, FOX)] + [
        ("reviews", v) for v in history(count=8)
    ]
    events = [(kinds, event | {"updated_at": "2025-07-01T00:00:00Z"}) for kinds, event in settled]
    for kinds, key, make in records:
        for day in range(1, rng.randint(2, 4)):
            fields = {"deleted": True} if rng.random() < 0.15 else make()
            events.append((kinds, fields | key | {"updated_at": f"2025-07-0{day}T00:00:00Z"}))
    rng.shuffle(events)
    return events


def send(system, *reviews):
    assert system.publish("reviews", reviews)["rejected"] == []
    system.settle()


def rating(system, key="elm"):
    found = system.find("objects", key)["rating"]
    return found["count"], found["average"]
