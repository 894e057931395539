"""Language, sentiment and aspects, and the commands on files."""

import json
import math

import pytest

from ops.cli import run
from processors.records.analysis import analyze_all
from processors.rules import RuleSet
from processors.sentiment.features import features, weigh
from processors.sentiment.model import built_in
from processors.text.arrays import tokenize
from tests.support.prose import day, prose
from topics.errors import Refused
from topics.reviews import Aspect, Review

RULES = RuleSet()


def analysed(text):
    return next(analyze_all([Review(id="r", text=text)], RULES))


def molva(capfd, *arguments):
    status = run(list(map(str, arguments)))
    out, err = capfd.readouterr()
    return status, out, err


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize(
    ("praise", "complaint", "mixed"),
    [
        ("Wonderful, I loved it", "Not good at all, never again", "The food was great but the service was bad."),
        ("Отлично, всем советую", "Ужасно, не советую", "Еда вкусная, но обслуживание ужасное"),
        ("Harika, çok beğendim", "Berbat, hiç beğenmedim", "Yemekler harika ama servis çok kötü"),
        ("非常好，很满意", "太差了，再也不来", "味道很好，但是服务太差了"),
    ],
)
def test_sentiment_and_aspects_work_untrained(praise, complaint, mixed):
    assert 1 >= analysed(praise).sentiment > 0.3 > -0.3 > analysed(complaint).sentiment >= -1
    assert analysed(mixed).aspects == [Aspect("food", "positive"), Aspect("service", "negative")]


def test_a_text_with_no_word_has_no_sentiment():
    assert (analysed("...").sentiment, analysed(None).aspects) == (None, [])


def test_the_score_is_the_sum_that_training_assumes():
    for text in (prose(1), "好!吃?", "a!b!c!", "x" * 500):
        (_, chars, words), weights = tokenize(text), built_in().weights
        slots = features(chars, words)[0]
        assert weigh(chars, words, weights)[0] == pytest.approx(sum(map(int, weights[slots])) / math.sqrt(len(slots)))


def test_training_learns_the_user_s_words_and_keeps_the_rest(tmp_path, capfd):
    rated = [
        {"id": n, "text": f"{prose(n, 3)} {'zorp' if n % 2 else 'blick'}", "rating": 9 if n % 2 else 2, "best": 10}
        for n in range(60)
    ]
    (tmp_path / "base.toml").write_text('[sources]\npriority = ["a"]')
    rules = tmp_path / "out.rules"
    assert (
        molva(
            capfd,
            "train",
            "sentiment",
            write(tmp_path / "rated", rated),
            "--out",
            rules,
            "--rules",
            tmp_path / "base.toml",
        )[0]
        == 0
    )
    assert json.loads(rules.read_text())["sources"] == {"priority": ["a"]}
    texts = [{"id": n, "text": text} for n, text in enumerate(["zorp", "blick", "Отлично, советую", "Ужасно"])]
    _, out, _ = molva(capfd, "analyze", write(tmp_path / "new", texts), "--rules", rules)
    rows = [json.loads(line) for line in out.splitlines()]
    assert [row["sentiment"] > 0 for row in rows] == [True, False, True, False]
    assert list(rows[0]) == ["id", "lang", "sentiment", "aspects", "flags"]


def test_training_on_praise_alone_says_what_is_missing(tmp_path, capfd):
    rated = write(tmp_path / "rated", [{"id": n, "text": prose(n), "rating": 5} for n in range(9)])
    status, _, err = molva(capfd, "train", "sentiment", rated, "--out", tmp_path / "out")
    assert (status, "9 positive and 0 negative" in err) == (2, True)


def test_broken_weights_are_refused():
    with pytest.raises(Refused, match="not a model"):
        RuleSet({"sentiment": {"weights": "AAAA"}}).checked()


@pytest.mark.parametrize(("kind", "key", "date"), [("reviews", "id", "published_at"), ("pages", "url", "fetched_at")])
def test_dedup_gives_a_line_per_record_and_reports_bad_ones(tmp_path, capfd, kind, key, date):
    rows = [{key: f"http://a.test/{n}", "text": prose(1), date: day(3 - n)} for n in (1, 2)]
    status, out, err = molva(capfd, "dedup", kind, write(tmp_path / "in", [*rows, {"text": "x"}]))
    assert [list(json.loads(line).values()) for line in out.splitlines()] == [
        ["http://a.test/1", "http://a.test/2", "exact", 1.0],
        ["http://a.test/2", None, None, None],
    ]
    assert (status, f":3: {key}: is required" in err) == (1, True)


def test_the_benchmarks_find_what_they_planted(capfd):
    figures = json.loads(molva(capfd, "bench", "dedup", "--quick")[1])
    assert figures["molva_recall"] >= figures["peer_recall"] > 0.5
    assert json.loads(molva(capfd, "bench", "aspects", "--quick")[1])["term_f1"] == 1
