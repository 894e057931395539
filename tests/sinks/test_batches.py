"""A bad event in a batch costs no other, and the answer stays small."""

import json
import random

import pytest

from ops.cli import run
from sinks.api.http.batches import MAX_REJECTED, numbered_events

BAD = [b"NaN", b"-Infinity", b"1e999", b"9" * 5000, b'"\\ud800"', b'"\xff"', b"tru", b"[" * 2000 + b"]" * 2000]


@pytest.mark.parametrize("shape", [(b"[", b",", b"]"), (b" [\r\n", b",\r\n", b"\r\n]\n"), (b"", b"\n", b"\n")])
def test_only_the_bad_event_is_refused(local, shape):
    start, between, end = shape
    for bad in BAD:
        events = [b'{"id": %d, "text": "a \\"}], b", "size": %s}' % pair for pair in enumerate((b"[1, 2]", bad, b"{}"))]
        receipt = local.request("POST", "/v1/reviews", start + between.join(events) + end)
        assert (receipt["accepted"], [one["line"] for one in receipt["rejected"]]) == (2, [2]), bad[:20]


def test_no_part_of_a_bad_object_is_taken_for_an_event():
    body = b'{\n "id": 1, "rating": NaN,\n "replies": [\n  {"id": 2, "text": "Thanks"}\n ]\n}'
    assert list(numbered_events(body)) == [(1, body)]


@pytest.mark.parametrize("first", [b"[", b"[1, 2]", b'{"id": 1', b'{"id": "1', b"}"])
def test_a_broken_first_line_leaves_ndjson_as_it_is(first):
    assert list(numbered_events(first + b'\n\n{"id": 2}\n{"id": 3}}')) == [
        (1, first),
        (3, b'{"id": 2}'),
        (4, b'{"id": 3}}'),
    ]


def test_valid_json_is_split_as_a_parser_reads_it():
    rng = random.Random(0)

    def value(depth):
        if not depth or rng.random() < 0.3:
            return "".join(rng.choices('[]{},"\\\n:aя', k=rng.randrange(5)))
        items = [value(depth - 1) for _ in range(rng.randrange(4))]
        return items if rng.random() < 0.5 else {value(0): item for item in items}

    for _ in range(500):
        whole = rng.choice(([value(3) for _ in range(rng.randrange(4))], {"a": [value(3), value(3)]}))
        body = json.dumps(whole, indent=rng.choice((None, 0, 2)), ensure_ascii=rng.random() < 0.5).encode()
        found = [json.loads(event) for _, event in numbered_events(body)]
        assert found == (whole if isinstance(whole, list) else [whole])


@pytest.mark.parametrize("kinds", ["reviews", "objects", "pages", "links"])
def test_rejected_lines_are_all_counted_and_few_are_listed(local, kinds):
    receipt = local.request("POST", f"/v1/{kinds}", b"x\n" * 40_000)
    assert receipt["rejected_count"] == 40_000
    assert [one["line"] for one in receipt["rejected"]] == list(range(1, MAX_REJECTED + 1))


def test_skipped_links_and_unknown_seeds_are_capped_too(local):
    receipt = local.publish("links", [{"source": "a.test", "links": ["b.test", *[0] * 500]}])
    assert (receipt["accepted"], len(receipt["skipped"]), receipt["skipped_count"]) == (1, MAX_REJECTED, 500)
    warnings = local.request("PUT", "/v1/seeds/trusted", {"sites": [f"s{n}.test" for n in range(500)]})["warnings"]
    assert (len(warnings), warnings[-1][:8]) == (101, "400 more")


def test_publish_reports_every_rejected_line(local, tmp_path, capsys):
    (path := tmp_path / "reviews.csv").write_text("id,rating\n" + "".join(f"{n},{n % 10}\n" for n in range(2500)))
    assert run(["publish", "reviews", str(path), "--best", "5", "--url", local.url]) == 1
    *lines, summary = (line for line in capsys.readouterr().err.splitlines() if line != f"{path}: read id, rating")
    assert [int(line.split(":")[1]) for line in lines] == [n + 2 for n in range(2500) if n % 10 > 5]
    assert summary == "1500 accepted, 1000 rejected"
