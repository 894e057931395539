import asyncio
import json
import random

import pytest
from prometheus_client import REGISTRY

from ops.cli import run
from processors.extraction.page import extract
from processors.extraction.wrappers.model import parse_wrapper, read_wrapper
from streams.fetcher.wrapper_folder import WrapperFolder
from tests.support.systems import LocalSystem
from tests.support.world import WORDS
from topics.errors import Refused
from topics.pages import Page

WRAPPER = r"""
url = "https://shop.test/*"
review = [".missing", "li.opinion"]
[fields]
author = { select = ".who", remove = " says:$" }
text = ".words > p"
rating = { select = ".stars", attribute = "class", match = 's-(\d+)', divide = 10 }
published_at = "./header/time/@datetime"
[object]
name = "h1"
kind = { default = "product" }
"""


def reviews(seed, count=5):
    rng = random.Random(seed)
    return [
        {
            "author": f"Guest {rng.choice(WORDS)}",
            "text": " ".join(rng.choices(WORDS, k=12)),
            "rating": rng.randint(1, 5),
            "published_at": f"2024-03-1{n}T00:00:00Z",
        }
        for n in range(count)
    ]


def page(shown, record="opinion"):
    items = "".join(
        f'<li class="{record} {"odd" if n % 2 else "even"}"><header><b class="who">{r["author"]} says:</b>'
        f'<i class="stars s-{r["rating"]}0"></i><time datetime="{r["published_at"]}">then</time></header>'
        f'<div class="words"><p>{r["text"].replace(" ", "</p><p>", n % 3)}</p></div><a>Reply</a></li>'
        for n, r in enumerate(shown)
    )
    return f"<h1>Iron pan</h1><ul><li>Home</li></ul><ol>{items}</ol>"


def read(html, wrapper=WRAPPER):
    found = extract(Page(url="https://shop.test/", html=html), read_wrapper(parse_wrapper(wrapper.encode()))).reviews
    return [{name: getattr(review, name) for name in ("author", "text", "rating", "published_at")} for review in found]


def test_a_wrapper_reads_css_xpath_and_transforms():
    assert read(page(reviews(1))) == reviews(1)


def test_a_reply_s_words_are_not_its_parent_s():
    first, second = reviews(1, 2)
    nested = page([first]).replace("<a>Reply</a>", page([second]))
    assert read(nested) == [first, second]


def test_a_wrapper_reads_json():
    wrapper = """url = "*"\nformat = "json"\nreview = "data.items"
    [fields]\nauthor = "user.names.0"\ntext = "parts.text"\nrating = { select = "mood", map = { good = 5 } }"""
    answer = {
        "data": {"items": [{"user": {"names": ["Ann"]}, "parts": [{"text": "A"}, {"text": "b"}], "mood": "good"}, 7]}
    }
    assert read(json.dumps(answer), wrapper) == [{"author": "Ann", "text": "A b", "rating": 5, "published_at": None}]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('".words > p"', '"p >"', "fields.text"),
        ("./header", "./[", "fields.published_at"),
        ("s-(", "s-((", "fields.rating"),
        ("divide", "split", "split"),
        ("https://shop", "shop", "url"),
        ("[fields]", "[fields", "TOML"),
    ],
)
def test_a_mistake_in_a_wrapper_is_named(old, new, named):
    with pytest.raises(Refused, match=named):
        parse_wrapper(WRAPPER.replace(old, new).encode())


def learn(folder, html, examples):
    (folder / "page.html").write_text(html)
    (folder / "seen.ndjson").write_text("\n".join(map(json.dumps, examples)))
    return run(
        [
            "wrapper",
            "learn",
            *(str(folder / name) for name in ("page.html", "seen.ndjson")),
            "--out",
            f"{folder}/w.toml",
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_learnt_wrapper_reads_other_pages_and_outlives_a_new_template(tmp_path, seed):
    assert learn(tmp_path, page(reviews(seed)), reviews(seed)[:3]) == 0
    wrapper, others = (tmp_path / "w.toml").read_text(), reviews(seed + 100, 8)
    assert read(page(others), wrapper) == read(page(others, record="card"), wrapper) == others


def test_learning_from_examples_that_are_not_on_the_page_says_so(tmp_path, capsys):
    assert learn(tmp_path, page(reviews(1)), reviews(2)) == 2
    assert "no example's text is on the page" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(3))
def test_it_does_not_matter_whether_a_wrapper_or_its_pages_come_first(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("streams.stages.extract._SLICE_PAGES", 1)
    rng, right = random.Random(seed), parse_wrapper(WRAPPER.encode())
    wrong = right | {"url": "*", "fields": {"text": ".who"}}
    hosts = ["shop"] * 8 + ["other"]
    with LocalSystem(tmp_path, partitions=2) as system:
        steps = [
            ("pages", {"url": f"https://{host}.test/{n}", "html": page(reviews(n, 1))}) for n, host in enumerate(hosts)
        ]
        for value, day in ((wrong, 1), (right, 2)):
            steps.append(("decisions", {"id": "wrapper/shop", "value": value, "updated_at": f"2025-01-0{day}"}))
        for topic, event in rng.sample(steps, len(steps)):
            system.send_raw(topic, json.dumps(event).encode())
            for _ in range(rng.randrange(12)):
                system.runner.step(rng)
        system.runner.settle(rng)
        assert {review["text"] for review in system.items("/v1/reviews")} == {
            reviews(n, 1)[0]["text"] for n in range(8)
        }


def test_commands_add_replay_and_remove_a_wrapper_and_metrics_show_its_yield(local, tmp_path, capsys):
    def counts():
        return [
            REGISTRY.get_sample_value(f"molva_wrapper_{n}_total", {"wrapper": "pans"}) for n in ("pages", "reviews")
        ]

    (tmp_path / "pans.toml").write_text(WRAPPER)
    local.publish("pages", [{"url": "https://shop.test/", "html": page(reviews(1))}])
    local.settle()
    assert run(["wrapper", "add", str(tmp_path / "pans.toml"), "--url", local.url]) == 0
    assert len(list(local.items("/v1/reviews"))) == 5 and counts() == [1, 5]
    assert run(["reextract", "--wait", "--url", local.url]) == 0 and counts() == [2, 10]
    assert run(["wrapper", "list", "--url", local.url]) == 0 and json.loads(capsys.readouterr().out)["id"] == "pans"
    assert run(["wrapper", "remove", "pans", "--url", local.url]) == 0
    assert not list(local.items("/v1/reviews")) and not list(local.items("/v1/objects"))
    assert run(["wrapper", "remove", "pans", "--url", local.url]) == 2


def test_a_watched_folder_is_followed_and_a_broken_file_changes_nothing(local, tmp_path):
    folder, file = WrapperFolder(tmp_path, local.service), tmp_path / "shop.toml"

    def at_work():
        asyncio.run(folder.publish_changes())
        local.settle()
        return [item["id"] for item in local.get("/v1/wrappers")["items"]]

    for text in (WRAPPER, "url = "):
        file.write_text(text)
        assert at_work() == ["shop"]
    file.unlink()
    assert at_work() == []


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ('<ul><li class="opinion">{}</li></ul></li>', "Do come again soon."),
        ('</li><li class="opinion owner-reply">{}</li>', "Do come again soon."),
        ('<div class="answer">{}</div></li>', "Do come again soon."),
        ('<ol class="children"><li class="opinion bypostauthor">{}</li></ol></li>', "Do come again soon."),
        ('<ol class="children"><li class="opinion">{}</li></ol></li>', None),
    ],
)
def test_a_learnt_wrapper_takes_no_reply_for_a_review_or_its_text(tmp_path, capsys, answer, reply):
    assert learn(tmp_path, page(reviews(1)), reviews(1)[:3]) == 0
    assert "name no company" in capsys.readouterr().err
    entry = '<header><b class="who">The shop says:</b></header><div class="words"><p>Do come again soon.</p></div>'
    html = page(reviews(2)).replace("<a>Reply</a></li>", answer.format(entry), 1)
    wrapper = read_wrapper(parse_wrapper((tmp_path / "w.toml").read_bytes()))
    found = extract(Page(url="https://shop.test/", html=html), wrapper).reviews
    assert [review.text for review in found] == [review["text"] for review in reviews(2)]
    assert [review.reply for review in found] == [reply, None, None, None, None]


def test_learning_does_not_warn_once_the_examples_name_the_object(tmp_path, capsys):
    assert learn(tmp_path, page(reviews(1)), [review | {"object": "Iron pan"} for review in reviews(1)]) == 0
    assert "warning" not in capsys.readouterr().err
