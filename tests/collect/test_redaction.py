"""Taking an erased review off a page, and nothing else."""

import html
import json
from itertools import permutations

import msgspec
import pytest

from processors.extraction.blanking import BLANK
from processors.extraction.redaction import extract_redacted, redact
from processors.extraction.wrappers.model import Wrapper
from topics.packing import pack
from topics.pages import Page

URL = "http://cakes.test/"
OTHER = ("Ann Lee", "The lemon cake was ready on time and the staff were kind to all of us")
GONE = [
    ("Quenby O'Hara", 'My neighbour Zanzibarov "ruined" the cake & wasn\'t sorry at all'),
    ("Квенби Охара", "Сосед Занзибаров испортил торт и даже не извинился перед нами"),
    ("王小波", "我的邻居赞比亚把蛋糕弄坏了，而且他一点也不觉得抱歉"),
]


def json_ld(reviews):
    items = [{"@type": "Review", "author": a, "reviewBody": t, "reviewRating": {"ratingValue": 2}} for a, t in reviews]
    shop = {"@type": "Bakery", "name": "Cake Shop", "telephone": "555 0142", "review": items}
    shown = "".join(f'<p><a href="/user/7">{html.escape(a)}</a>: {html.escape(t)}</p>' for a, t in reviews)
    return f'<script type="application/ld+json">{json.dumps(shop)}</script><article>{shown}</article>'


def microdata(reviews):
    return "".join(
        f'<div itemscope itemtype="http://schema.org/Review"><meta itemprop="author" content="{html.escape(a)}">'
        f'<p itemprop="reviewBody">{html.escape(t).replace(" ", " <b></b>", 2)}</p></div>'
        for a, t in reviews
    )


def erase(page, authors, wrapper=None):
    withheld = ()
    for author in authors:
        content = extract_redacted(page, wrapper, withheld)
        withheld += tuple(review.id for review in content.reviews if review.author == author)
        page, withheld, content = redact(page, wrapper, content, withheld, 2**20)
        assert content == extract_redacted(page, wrapper, withheld)
    return page, content


@pytest.mark.parametrize("markup", [json_ld, microdata])
@pytest.mark.parametrize("encoding", [None, "gb18030"])
@pytest.mark.parametrize("gone", GONE)
def test_the_words_and_the_author_leave_text_source_and_anchors(markup, encoding, gone):
    source = f"<title>{gone[0]} | Cakes</title>{markup([gone, OTHER])}"
    body = {"body_base64": source.encode(encoding), "content_type": f"; charset={encoding}"} if encoding else {}
    page = Page(url=URL, **body or {"html": source})
    before = extract_redacted(page, None, ())
    page, after = erase(page, [gone[0]])
    assert (after.reviews, after.objects) == (before.reviews[1:], before.objects)
    assert (after.text.title, OTHER[1] in after.text.text) == (f"{BLANK} | Cakes", True)
    stored = pack([page, after.text, after.links]).decode(errors="replace")
    for word in ("Quenby", "Hara", "Zanzibarov", "sorry", "Квенби", "Занзибаров", "小波", "赞比亚"):
        assert word not in stored
        assert json.dumps(word)[1:-1] not in stored


def test_the_order_of_erasures_does_not_matter():
    page = Page(url=URL, html=json_ld([*GONE, OTHER]))
    results = [erase(page, order)[1] for order in permutations(author for author, _ in GONE)]
    assert all(result == results[0] for result in results)
    assert [review.author for review in results[0].reviews] == [OTHER[0]]


@pytest.mark.parametrize(
    "gone", [("Ann", "kind"), ("Review", "article"), ("Bob", OTHER[1]), ("Cake Shop", "the staff")]
)
def test_other_reviews_and_the_markup_keep_the_words_that_they_share_with_it(gone):
    page = Page(url=URL, html=json_ld([OTHER, gone]))
    before, after = extract_redacted(page, None, ()), erase(page, [gone[0]])[1]
    assert (after.reviews, after.objects) == (before.reviews[:1], before.objects)
    assert f"Ann Lee: {BLANK if gone[1] == OTHER[1] else OTHER[1]}" in after.text.text


def test_the_rest_of_a_review_goes_with_the_excerpt_in_its_markup():
    author, text = GONE[0]
    source = json_ld([(author, "My neighbour Zanzibarov ruined the ca..."), OTHER]).replace(
        ": My neighbour Zanzibarov ruined the ca...", f": {html.escape(text)}"
    )
    shown = erase(Page(url=URL, html=source), [author])[1].text.text
    assert shown == f"{BLANK}\nAnn Lee: {OTHER[1]}"


def test_a_review_in_json_is_redacted_and_no_later_wrapper_finds_what_is_left():
    def wrapper(**fields):
        return msgspec.convert({"url": URL, "format": "json", "review": "items", "fields": fields}, Wrapper)

    rows = [{"by": author, "body": text, "stars": 2} for author, text in (GONE[1], OTHER)]
    page = Page(url=URL, html=json.dumps({"items": rows}))
    page, _ = erase(page, [GONE[1][0]], wrapper(author="by", text="body"))
    assert json.loads(page.html)["items"] == [{"by": BLANK, "body": BLANK, "stars": 2}, rows[1]]
    assert [r.text for r in extract_redacted(page, wrapper(text="body", rating="stars"), ["x"]).reviews] == [OTHER[1]]


def test_an_address_that_spells_the_reviews_words_does_not_keep_the_source_from_being_blanked():
    source = json_ld([GONE[0], OTHER]).replace('"telephone"', '"url": "https://b.test/quenby-o-hara", "telephone"')
    page, content = erase(Page(url=URL, html=source), [GONE[0][0]])
    assert (content.objects[0].url, "Zanzibarov" in page.html) == (["https://b.test/quenby-o-hara"], False)


def test_an_excerpt_of_a_review_in_two_scripts_is_found():
    excerpt = "ruined the cake for all"
    source = json_ld([("Bo", f"Neighbour 王小波 {excerpt} of us"), OTHER]).replace(
        "</article>", f"<p>{excerpt}</article>"
    )
    assert "ruined" not in erase(Page(url=URL, html=source), ["Bo"])[0].html
