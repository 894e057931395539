"""A seeded history of creates, edits and deletes, and the answers that a system gives to it."""

import json
import random

WORDS = (
    "bread coffee table waiter garden window river morning evening soup salad music corner street winter "
    "summer kitchen dinner lunch price queue dessert lemon pepper honey butter cheese olive tomato basil "
    "onion mushroom terrace candle napkin plate glass spoon menu chef counter doorway ceiling pillow carpet "
    "mirror lantern "
).split()
NAMES = ["Amber Kettle", "Blue Heron", "Copper Fox", "Dusty Piano", "Elm Corner", "Five Lanterns"]
URLS = [f"http://site{n % 4}.test/{n}" for n in range(10)]


def history(seed, size=40):
    """Pairs of a kind and an event, shuffled. No two versions of one record have the same time."""
    rng = random.Random(seed)
    texts = [" ".join(rng.choices(WORDS, k=30)) for _ in range(size // 2)]
    objects = [f"o{n}" for n in range(size // 2)]

    def place():
        n = rng.randrange(len(NAMES))
        contact = rng.choice([{"phone": f"+1 503 555 01{n}0"}, {"address": f"{n + 1} Mill Street"}])
        name = NAMES[n] if rng.random() < 0.8 else rng.choice(NAMES)  # so that some are renamed
        return {"name": name, "city": "Salem", "country": rng.choice(["US", "US", "US", "TR"]), **contact}

    def review():
        mention = rng.choice([{"id": rng.choice(objects)}, place(), {"name": rng.choice(NAMES)}, None])
        return {
            "text": rng.choice(texts) + rng.choice(["", "", f" {rng.choice(WORDS)}"]),
            "rating": rng.randint(1, 5),
            "author_id": f"a{rng.randrange(size)}",
            "published_at": f"2024-0{rng.randint(1, 9)}-1{rng.randrange(10)}",
            "object": mention,
        }

    def page():
        n = rng.randrange(3)
        found = f'{{"@type": "Review", "author": "Guest {n}", "reviewBody": "{texts[n]}"}}'
        links = "".join(f'<a href="{url}">{rng.choice(WORDS)}</a> ' for url in rng.sample(URLS, rng.randrange(4)))
        markup = f'<script type="application/ld+json">{found}</script>' if rng.random() < 0.5 else ""
        return {"html": f"<title>{rng.choice(WORDS)}</title>{markup}<p>{rng.choice(texts)}</p><p>{links}</p>"}

    events = []
    for kinds, field, keys, make in (
        ("objects", "id", objects, place),
        ("reviews", "id", [f"r{n}" for n in range(size)], review),
        ("pages", "url", URLS, page),
    ):
        for key in keys:
            for day in range(1, rng.randint(2, 5)):
                fields = {"deleted": True} if rng.random() < 0.2 else make()
                event = {field: key, "updated_at": f"2025-01-0{day}T00:00:00Z", **fields}
                events += [(kinds, event)] * rng.choice((1, 1, 2))
    rng.shuffle(events)
    return events


def newest(events):
    """The records that stand at the end, by kind and id."""
    current = {"objects": {}, "reviews": {}, "pages": {}, "decisions": {}}
    for kinds, event in sorted(events, key=lambda pair: pair[1]["updated_at"]):
        key = event.get("id") or event["url"]
        current[kinds][f"{event['source']}:{key}" if "source" in event else key] = event
    return {kinds: {k: e for k, e in found.items() if not e.get("deleted")} for kinds, found in current.items()}


def publish(system, events):
    for kinds in ("reviews", "pages", "objects"):
        if chosen := [event for k, event in events if k == kinds]:
            assert system.publish(kinds, chosen)["rejected"] == []
    for decision in (event for kinds, event in events if kinds == "decisions"):
        system.send_raw("decisions", json.dumps(decision).encode())


def answers(system):
    """All that neither order nor a crash may change."""
    system.settle()
    found = {kinds: {r["id"]: r for r in system.items(f"/v1/{kinds}")} for kinds in ("reviews", "pages", "objects")}
    found["incidents"], found["queue"] = list(system.items("/v1/incidents")), list(system.items("/v1/moderation"))
    found["backlinks"] = {
        url: sorted((link["source"], link["anchor"]) for link in system.get("/v1/backlinks", url=url)["links"])
        for url in URLS
    }
    found["scores"] = {
        word: {
            hit["id"]: round(hit["score"], 3)
            for hit in system.get("/v1/search", q=word, type="review", limit=100)["hits"]
        }
        for word in WORDS[:6]
    }
    return found


def recomputed(events, folder):
    """The answers of a fresh system in one partition. It sees the newest records, and each object's past in order."""
    from tests.support.systems import LocalSystem

    with LocalSystem(folder, partitions=1) as system:
        publish(system, sorted((pair for pair in events if pair[0] == "objects"), key=lambda p: p[1]["updated_at"]))
        publish(system, [(kinds, event) for kinds, found in newest(events).items() for event in found.values()])
        return answers(system)
