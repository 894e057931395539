import base64
import codecs
import gzip
import json
import random

import brotli
import pytest
import zstandard

from ops.cli import run
from ops.files.formats.pages import read_pages
from ops.files.reader import Rejections
from processors.extraction.encoding import decode
from processors.extraction.links import MAX_ANCHOR, MAX_LINKS
from processors.extraction.page import extract
from streams.fetcher.download import Response
from streams.fetcher.warc import WarcFolder
from topics.errors import Refused
from topics.internal.links import Link
from topics.pages import Page

RUSSIAN = "Очень вкусные пельмени, приветливые официанты и недолгое ожидание."
TURKISH = "Yemekler çok güzeldi, çalışanlar ilgiliydi ve fiyatlar şaşırtıcı değildi."
CHINESE = "这家面馆的面条很好吃，服务也非常周到，下次还会再来。"
PROSE = "The oven is lit at four in the morning, and the first loaves are out well before the street wakes up."


def read(html):
    return extract(Page(url="https://shop.test/a/b", html=html))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (RUSSIAN, "windows-1251"),
        (RUSSIAN, "koi8-r"),
        (TURKISH, "windows-1254"),
        (CHINESE, "gb18030"),
        ("Un café très agréable, près de l’église.", "windows-1252"),
        (CHINESE, "utf-8"),
    ],
)
def test_an_encoding_is_taken_from_the_header_the_meta_tag_or_the_bytes(text, encoding):
    body = f"<p>{text}</p>".encode(encoding)
    assert text in decode(body, f'text/html; charset="{encoding.upper()}"')
    assert text in decode(f"<meta charset={encoding}>".encode() + body)
    assert text in decode(body)
    assert text in decode(body, "text/html; charset=utf-8")


@pytest.mark.parametrize(
    "body",
    [codecs.BOM_UTF8 + RUSSIAN.encode(), RUSSIAN.encode("utf-16"), b"<meta charset=koi8-r>" + RUSSIAN.encode()],
)
def test_a_mark_or_sound_utf_8_outweighs_a_wrong_label(body):
    assert decode(body, "text/html; charset=windows-1251").endswith(RUSSIAN)


@pytest.mark.parametrize(
    ("label", "encoding"), [("x-mac-cyrillic", "mac-cyrillic"), ("x-sjis", "shift_jis"), ("win-1251", "cp1251")]
)
def test_a_label_may_be_an_alias(label, encoding):
    assert decode(RUSSIAN.encode(encoding), f"text/html; charset={label}") == RUSSIAN


@pytest.mark.parametrize("label", ["zlib", "idna", "unicode_escape", "no-such", "iso-2022-kr"])
def test_a_label_that_names_no_web_encoding_is_ignored(label):
    assert decode(RUSSIAN.encode(), f"text/html; charset={label}") == RUSSIAN


def test_main_text_leaves_out_what_surrounds_the_article():
    content = read(
        f'<title> Bread </title><div class="has-sidebar"><nav>{PROSE} Menu.</nav><article><h1>Bread</h1>'
        f'<div class="part"><p>One. {PROSE}</p></div><div class="ad-slot">Buy</div><h2>Later</h2>'
        f'<div class="part">{f"<p>Two. {PROSE}</p>" * 8}<script>track()</script></div></article>'
        f'<div id="comments">{f"<p>Reply. {PROSE}</p>" * 20}</div><footer>{PROSE} Legal.</footer></div>'
    )
    assert content.text.text.split("\n") == [f"One. {PROSE}", "Later", *[f"Two. {PROSE}"] * 8]
    assert (content.text.title, content.text.lang) == ("Bread", "en")


@pytest.mark.parametrize(
    "html",
    ["jam", "<title>x</title><article>jam", "<nav>jam</nav>", '<a href="/">jam</a>', "<body></body></html><p>jam"],
)
def test_a_tiny_page_keeps_its_text(html):
    assert read(html).text.text == "jam"


@pytest.mark.parametrize(
    ("lang", "text", "expected"), [("en", RUSSIAN, "ru"), ("", TURKISH, "tr"), ("de-AT", "Gutes Brot", "de")]
)
def test_the_text_outweighs_a_template_s_language(lang, text, expected):
    assert read(f'<html lang="{lang}"><p>{text}').text.lang == expected


def test_links_honour_base_and_carry_anchor_and_rel():
    content = read(
        '<base href="//cdn.test/x/"><a href="y#z" rel="UGC  NoFollow">One <b>two</b></a>'
        '<a href="/p"><img alt="Logo"></a>'
        '<a href="mailto:a@b.test">m</a><a href="http://[">bad</a><a name="top"></a>'
    )
    assert content.links == [
        Link("https://cdn.test/x/y", "One two", "ugc nofollow"),
        Link("https://cdn.test/p", "Logo"),
    ]
    assert content.skipped_links == {"not_http": 1, "malformed": 1}
    assert read('<meta name="robots" content="nofollow"><a href="/">x</a>').links[0].rel == "nofollow"


def test_links_are_limited_in_number_and_length():
    content = read(f'<a href="/">{"x" * 999}</a>' + "".join(f'<a href="/{n}">x</a>' for n in range(MAX_LINKS)))
    assert (len(content.links), len(content.links[0].anchor)) == (MAX_LINKS, MAX_ANCHOR)
    assert content.skipped_links == {"over_limit": 1}


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: random.Random(1).randbytes(5000), "binary"),
        (lambda: b"%PDF-1.7 text", "binary"),
        (lambda: b"<div>" * 100_000, "too_deep"),
        (lambda: b"<br>" * 500_000, "too_many_tags"),
        (lambda: b'<p a=">" ' + b" ".join(b'a%d="1"' % n for n in range(50_000)) + b">", "too_many_attributes"),
        (lambda: b"x" * (16 * 2**20 + 1), "too_large"),
    ],
)
def test_bad_content_is_refused_by_name(make, reason):
    with pytest.raises(Refused) as refusal:
        extract(Page(url="https://shop.test/", body_base64=make()))
    assert refusal.value.reason == reason


def test_tag_soup_never_raises():
    rng = random.Random(3)
    pieces = [
        *"<div> </div> <p> <h1> </h1> <td> <svg> <title> </title> <nav> <!-- --> </html> <x:y>".split(),
        *("&#0;", "\ud800", "4,5", "{"),
        *('<a href="x">', "</a>", '<b class="hreview">', '<i class="item rating description">', PROSE, PROSE),
        *('<p itemscope itemtype="Review" itemref="a">', '<u id="a" itemprop="author reviewBody" itemscope>'),
        *('<div typeof="Review" property="review">', '<script type="application/ld+json">{"review":', "</script>"),
    ]
    for _ in range(1500):
        assert read("".join(rng.choices(pieces, k=rng.randint(1, 25)))).text.id


def test_the_command_reads_folders_and_goes_on_after_a_bad_file(tmp_path, capsys):
    (tmp_path / "shop.test" / "a").mkdir(parents=True)
    (tmp_path / "shop.test" / "a" / "b.html.gz").write_bytes(gzip.compress(f"<p>{RUSSIAN}".encode("koi8-r")))
    (tmp_path / "bad.html").write_bytes(b"\x89PNG")
    assert run(["extract", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert (json.loads(out)["url"], json.loads(out)["text"]) == ("https://shop.test/a/b.html", RUSSIAN)
    assert "bad.html" in err and "binary" in err


def test_warc_files_roll_over_and_one_cut_short_gives_every_whole_record(tmp_path):
    rng, folder = random.Random(4), WarcFolder(tmp_path, 5000, "test")
    for n in range(8):
        body = rng.randbytes(1000).hex().encode()
        folder.write(f"http://a.test/{n}", Response(200, "200 OK", {}, [("X", "ü")], body, "2025-01-01T00:00:00Z", 0))
    *_, last = files = sorted(tmp_path.iterdir())
    last.write_bytes(last.read_bytes()[:-500])
    rejections = Rejections()
    assert [event["url"][-1] for _, event in read_pages(str(tmp_path), rejections)] == list("0123456")
    assert len(files) > 1 and rejections.count == 1


def test_the_benchmark_gets_the_right_answers(capsys):
    assert run(["bench", "extract", "--quick", "--no-peer"]) == 0
    assert json.loads(capsys.readouterr().out)["molva_reviews"] > 0


def test_the_benchmark_compares_with_trafilatura_in_both_its_modes(capsys):
    pytest.importorskip("trafilatura")
    pytest.importorskip("extruct")
    assert run(["bench", "extract", "--quick"]) == 0
    figures = json.loads(capsys.readouterr().out)
    for peer, ratio in (("peer", "ratio"), ("fast_peer", "fast_ratio")):
        assert (figures[f"{peer}_whole_articles"], figures[f"{peer}_reviews"]) == (12, figures["molva_reviews"])
        rates = figures["molva_pages_per_cpu_s"] / figures[f"{peer}_pages_per_cpu_s"]
        assert figures[ratio] == pytest.approx(rates, rel=0.01)


def test_a_figure_s_table_or_quotation_is_text_and_hidden_words_are_not():
    figures = (
        "<figure><table><tr><td>Rye</td><td>four coins</td></tr></table><figcaption>Prices</figcaption></figure>"
        "<figure><blockquote>Best crust in town</blockquote></figure><figure><img>Photo by the baker</figure>"
    )
    hidden = '<span hidden>a</span><b style="DISPLAY: none">b</b><i class="sr-only">c</i>'
    text = read(f"<article><p>{PROSE}</p>{figures}<p>Ask{hidden} early. {PROSE}</p></article>").text.text
    assert text.split("\n") == [PROSE, "Rye four coins", "Best crust in town", f"Ask early. {PROSE}"]


def test_a_link_s_query_is_in_the_page_s_encoding_and_its_path_in_utf_8():
    html = '<meta charset="windows-1251"><a href="/я?q=я&#20320;">я</a>'
    for given in ({"html": html}, {"body_base64": html.encode("cp1251")}):
        (link,) = extract(Page(url="https://shop.test/", **given)).links
        assert link.target == "https://shop.test/%D1%8F?q=%FF%26%2320320%3B"


def test_a_mirror_s_pages_are_found_under_any_name(tmp_path, capsys):
    (site := tmp_path / "shop.test" / "item").mkdir(parents=True)
    files = {"../index.html?page=2": "Two", "123": "\n<!DOCTYPE html><p>Pan", "123.orig": "<html>", "a.css": "p {}"}
    for name, text in (files | {"logo": '<svg xmlns="x"><title>Logo</title>'}).items():
        (site / name).write_text(text)
    urls = [event["url"] for _, event in read_pages(str(tmp_path), Rejections())]
    assert urls == ["https://shop.test/index.html?page=2", "https://shop.test/item/123"]
    assert "passing over 3 files" in capsys.readouterr().err


@pytest.mark.parametrize(("coding", "pack"), [("br", brotli.compress), ("zstd", zstandard.compress)])
def test_warc_records_are_unpacked_within_the_limit(tmp_path, coding, pack):
    folder, page = WarcFolder(tmp_path, 10**6, "test"), f"<p>{PROSE}".encode()
    for n, body in enumerate((pack(page), page, pack(page)[:-9], pack(bytes(2**24 + 1)))):
        answer = Response(200, "200 OK", {}, [("Content-Encoding", coding)], body, "2025-01-01T00:00:00Z", 0)
        folder.write(f"http://a.test/{n}", answer)
    events = list(read_pages(str(tmp_path), rejections := Rejections()))
    assert [base64.b64decode(event["body_base64"]) for _, event in events] == [page, page]
    assert rejections.count == 2
