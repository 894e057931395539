import json
import random

import pytest

from processors.extraction.dates import parse_date, parse_relative_date
from processors.extraction.markup.loose_json import parse_loosely
from processors.extraction.page import extract
from processors.extraction.values import parse_rating
from topics.pages import Page

REVIEW = {
    "@type": "Review",
    "author": {"@type": "Person", "name": "Ann"},
    "reviewBody": "Warm bread.",
    "reviewRating": {"ratingValue": "4,5"},
    "datePublished": "2024-03-05",
    "itemReviewed": {"@type": "Bakery", "name": "Crumb"},
}
PLAIN = json.dumps(REVIEW)
MICRODATA = """<div itemscope itemtype="https://schema.org/Bakery"><h1 itemprop="name">Crumb</h1>
<div itemprop="review" itemscope itemtype="https://schema.org/Review"><b itemprop="author">Ann</b>
<time itemprop="datePublished" datetime="2024-03-05">then</time><p itemprop="reviewBody">Warm<br>bread.</p>
<i itemprop="reviewRating" itemscope><meta itemprop="ratingValue" content="4.5"></i></div></div>"""
RDFA = (
    MICRODATA.replace("itemscope itemtype", "typeof").replace("itemscope", 'typeof=""').replace("itemprop", "property")
)
HREVIEW = """<div class="hreview"><span class="item vcard"><a class="fn org">Crumb</a></span>
<span class="reviewer vcard"><b class="fn">Ann</b></span><abbr class="dtreviewed" title="20240305">then</abbr>
<a rel="tag">Decor <abbr class="rating" title="2">**</abbr></a>
<span class="rating"><i class="value-title" title="4.5"></i></span><p class="description">Warm bread.</p></div>"""
H_REVIEW = """<div class="h-review"><a class="p-item h-card">Crumb</a><a class="p-author h-card">Ann</a>
<time class="dt-published" datetime="2024-03-05"></time><data class="p-rating" value="4.5"></data>
<div class="e-content">Warm bread.</div></div>"""


def block(value):
    return f'<script type="application/ld+json">{value if isinstance(value, str) else json.dumps(value)}</script>'


GRAPH = block(
    {"@graph": [REVIEW | {"author": {"@id": "#ann"}, "itemReviewed": {"@id": "#it"}}, {"@id": "#ann", "name": "Ann"}]}
) + block({"@id": "#it", "@type": "Bakery", "name": "Crumb"})


def read(html, url="https://guide.test/1"):
    return extract(Page(url=url, html=html))


@pytest.mark.parametrize(
    "html",
    [
        *(block(PLAIN), MICRODATA, RDFA, HREVIEW, H_REVIEW, GRAPH),
        block(PLAIN) + MICRODATA + HREVIEW + MICRODATA,
        block(f"//<![CDATA[\n{PLAIN}\n//]]>"),
        block(f"/*<![CDATA[*/{PLAIN}/*]]>*/"),
        block(f"<!-- {PLAIN}; -->"),
        block(PLAIN.replace("}", ",}") + ","),
        block(PLAIN.replace("Warm ", "Warm\n")),
        block(PLAIN.replace('"', "&quot;")),
        block(PLAIN.replace('"', '\\"')),
        block(PLAIN.replace('"', "'")),
        block(PLAIN.replace(", ", "\n")),
        block(PLAIN.replace("Warm bread.", "&lt;p&gt;Warm&amp;nbsp;bread.&lt;/p&gt;")),
        block('{"review": [[[') + block("[" * 5000) + block(PLAIN),
    ],
)
def test_every_way_of_writing_a_review_gives_the_same_one(html):
    (review,) = read(html).reviews
    assert (review.author, review.text, review.rating, review.best) == ("Ann", "Warm bread.", 4.5, 5)
    assert (review.published_at, review.object.name) == ("2024-03-05T00:00:00Z", "Crumb")
    assert review.id == read(block(PLAIN), "https://www.guide.test/2").reviews[0].id


def test_quotes_inside_a_text_survive_escaped_or_not():
    broken = PLAIN.replace("Warm bread.", """The "daily" loaf, "rye", isn\\'t \\"stale\\".""")
    assert read(block(broken)).reviews[0].text == """The "daily" loaf, "rye", isn't "stale"."""


def test_a_raw_text_is_not_cut_where_it_looks_like_a_key():
    text = 'Warm,\nCons: "dear!"and small'
    assert read(block(PLAIN.replace("Warm bread.", text))).reviews[0].text == text.replace("\n", " ")


def test_repair_gives_back_any_json_with_stray_commas():
    rng = random.Random(5)

    def value(depth):
        if depth and rng.random() < 0.7:
            inner = [value(depth - 1) for _ in range(rng.randrange(4))]
            return rng.choice([inner, {f"k{n}": item for n, item in enumerate(inner)}])
        return "".join(
            rng.choices(['"', "\\", "//", "/*", ",", ":", "{", "я", "😀", "\n", " ", "'"], k=rng.randrange(6))
        )

    for _ in range(1000):
        wanted = {"a": value(4)}
        text = json.dumps(wanted, ensure_ascii=rng.random() < 0.5).replace("]", ",]")
        assert parse_loosely(f"<!--{text};") == [wanted]


def test_an_aggregate_rating_is_no_review():
    product = {"@type": "Product", "name": "Pan", "aggregateRating": {"ratingValue": 4, "reviewCount": 9}}
    content = read(block(product) + HREVIEW.replace("hreview", "hreview-aggregate"))
    assert not content.reviews and not content.objects


def test_reviews_that_only_look_alike_stay_apart():
    others = [{"author": "Bo"}, {"datePublished": "2024-04-01"}, {"itemReviewed": {"name": "Crust"}}]
    assert len(read(block([REVIEW | {"@id": "#same"} | other for other in [{}, *others]])).reviews) == 4


def test_a_described_object_becomes_a_record_without_the_reviewing_site_s_address():
    address = {"streetAddress": "1 Mill Street", "addressLocality": "Salem", "addressCountry": "us"}
    content = read(
        block(REVIEW | {"itemReviewed": {"@type": "Bakery", "name": "Crumb", "address": address, "url": "/1"}})
    )
    (found,) = content.objects
    assert (found.kind, found.address, found.country, found.url) == ("company", "1 Mill Street", "US", [])
    assert content.reviews[0].object.id == found.id


def test_a_review_slides_to_the_next_page_and_lives_while_any_page_holds_it(local):
    def publish(number, html):
        local.publish("pages", [{"url": f"https://guide.test/{number}", "html": html}])
        local.settle()
        return [review["id"] for review in local.items("/v1/reviews")]

    (key,) = publish(1, block(PLAIN))
    assert publish(2, MICRODATA) == publish(1, "<p>Newer reviews.") == [key]
    assert publish(2, "<p>Nothing.") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4,5", (4.5, None)),
        ("9/10", (9, 10)),
        ("80%", (80, 100)),
        ("%80", (80, 100)),
        ("Rated 4 stars out of 5", (4, 5)),
        ("4,5 из 5", (4.5, 5)),
        ("10 üzerinden 8", (8, 10)),
        ("4.5分", (4.5, None)),
        ("★★★☆☆", (3, 5)),
        ("star-rating Four", (4, None)),
        ("none", (None, None)),
    ],
)
def test_ratings(text, expected):
    assert parse_rating(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("Tue, 05 Mar 2024 10:00:00 GMT", "March 5th, 2024 at 9:30 pm", "5 марта 2024 г.", "5 Mart 2024 Salı"),
        *("2024年3月5日", "05.03.2024", "05/03/24", "2024/03/05", "1709596800", "2024-03-06T01:00:00+03:00"),
    ],
)
def test_dates_in_four_languages(text):
    assert parse_date(text).startswith("2024-03-05T")


def test_turkish_dates_in_capitals():
    assert parse_date("3 NİSAN 2024") == "2024-04-03T00:00:00Z"
    assert parse_relative_date("5 DAKİKA ÖNCE", "2024-03-07T12:00:00Z") == "2024-03-07T00:00:00Z"
    assert parse_relative_date("1 YIL ÖNCE", "2023-03-07T12:00:00Z") == "2022-03-07T00:00:00Z"


def test_dates_that_need_context_or_make_no_sense():
    assert [parse_date(text) for text in ("в марте 2024", "4 out of 10")] == ["2024-03-01T00:00:00Z", None]
    assert parse_date("03/05/2024", month_first=True).startswith("2024-03-05")
    assert [parse_date(text) for text in ("31.02.2024", "0001-01-01T00:00:00", "soon")] == [None] * 3
    for text in ("2 days ago", "2 дня назад", "2 gün önce", "2天前", "позавчера"):
        assert parse_relative_date(text, "2024-03-07T12:00:00Z") == "2024-03-05T00:00:00Z"


def test_a_reviewers_name_is_no_month_and_a_bare_fraction_is_no_whole_number():
    assert parse_date("3 May 2024 by Mark") == parse_date("Julia, May 3, 2024") == "2024-05-03T00:00:00Z"
    assert (parse_rating(".5"), parse_rating("Rated...5")) == ((0.5, None), (5, None))


def test_blocks_that_follow_one_another_are_all_read():
    assert [review.author for review in read(block(PLAIN + PLAIN.replace("Ann", "Bo"))).reviews] == ["Ann", "Bo"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([{"reviewAspect": "Lift", "ratingValue": 1}, {"ratingValue": 4}], (4, 5)),
        ([{"reviewAspect": "Lift", "ratingValue": 1}, {"reviewAspect": "Overall", "ratingValue": 4}], (4, 5)),
        ([{"reviewAspect": "Lift", "ratingValue": 1}, {"reviewAspect": "Bed", "ratingValue": 4}], (None, 5)),
        ({"ratingValue": 0, "worstRating": -2, "bestRating": 2}, (3, 5)),
        ({"ratingValue": 1, "worstRating": 6, "bestRating": 1}, (5, 5)),
        ({"ratingValue": 50, "worstRating": 50, "bestRating": 100}, (1, 5)),
        ({"ratingValue": 0, "worstRating": 0, "bestRating": 10}, (0, 10)),
        ({"ratingValue": 7, "worstRating": 1, "bestRating": 10}, (7, 10)),
    ],
)
def test_the_overall_rating_is_read_on_its_whole_scale(given, expected):
    (review,) = read(block(REVIEW | {"reviewRating": given})).reviews
    assert (review.rating, review.best) == expected


@pytest.mark.parametrize("kind", ["Florist", "MovieTheater", "Notary", "GasStation", "BedAndBreakfast", "Library"])
def test_any_local_business_is_a_company(kind):
    assert read(block(REVIEW | {"itemReviewed": {"@type": kind, "name": "Crumb"}})).reviews[0].kind == "company"


def test_a_business_with_no_reviews_is_found_once_and_a_publisher_is_not():
    bakery = {"@type": "Bakery", "name": "Crumb", "address": {"streetAddress": "1 Mill Street"}}
    article = {"@type": "Article", "publisher": bakery | {"@type": "Organization", "name": "The Post"}}
    footer = '<p itemscope itemtype="//schema.org/Bakery"><b itemprop="name">Crumb</b><i itemprop="telephone">555 0100'
    (found,) = read(block(article) + block(bakery) + footer).objects
    assert (found.name, found.kind, found.address) == ("Crumb", "company", "1 Mill Street")
    assert [found.phone for found in read(footer).objects] == [["555 0100"]]


REPLY = "Thank you, do come again."
ANSWER = f'<q itemprop="comment" itemscope itemtype="//schema.org/Comment">Owner <q itemprop="text">{REPLY}</q></q>'


@pytest.mark.parametrize(
    "html",
    [
        block(REVIEW | {"comment": [{"author": REVIEW["author"], "text": "Me too"}, {"text": REPLY}]}),
        block(REVIEW | {"review": {"@type": "Review", "author": {"@type": "Organization"}, "reviewBody": REPLY}}),
        block(REVIEW | {"reviewBody": f"Warm bread. Response from the owner: {REPLY}"}),
        MICRODATA.replace("bread.", f"bread. {ANSWER}"),
        MICRODATA.replace("bread.", f'bread. <q class="ownerReply">{REPLY}</q>'),
        HREVIEW.replace("bread.", f'bread. <q class="biz-response">{REPLY}</q>'),
    ],
)
def test_an_owner_s_reply_is_neither_the_text_nor_a_review_and_leaves_the_id_alone(html):
    (review,) = read(html).reviews
    assert (review.text, review.reply, review.id) == ("Warm bread.", REPLY, read(block(PLAIN)).reviews[0].id)


def test_helpful_votes_and_photos_are_read():
    likes = {"interactionType": "https://schema.org/LikeAction", "userInteractionCount": 12}
    marked = '<img itemprop="image" src="/1.jpg"><meta itemprop="upvoteCount" content="12"><time'
    for html in (
        block(REVIEW | {"interactionStatistic": likes, "image": [{"contentUrl": "/1.jpg"}]}),
        MICRODATA.replace("<time", marked),
    ):
        (review,) = read(html).reviews
        assert (review.helpful, review.photos) == (12, ["https://guide.test/1.jpg"])
