"""Seeded pages with the bulk of real ones: scripts, menus and teasers around an article and its reviews."""

import json
import random
from collections.abc import Iterator
from typing import NamedTuple

from ops.bench.harness.text import texts


class Sample(NamedTuple):
    body: bytes
    text: str = ""  # the article
    reviews: tuple[str, ...] = ()


def samples(count: int, seed: int) -> Iterator[Sample]:
    """A third have their reviews in JSON-LD, a third in microdata, and a third have none."""
    rng, prose = random.Random(seed), texts(50 * count, seed)

    def sentences(number: int) -> list[str]:
        return [f"{next(prose).capitalize()} and so it went on for some time after that." for _ in range(number)]

    for n in range(count):
        article, reviews = sentences(rng.randint(6, 24)), sentences(rng.randint(2, 12) if n % 3 else 0)
        words = " ".join(sentences(4)).replace(".", "").split()
        paragraphs = "".join(f"<p>{paragraph}</p>" for paragraph in article)
        html = (
            f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Item {n}</title>{_head(rng, words)}'
            f"{_json_ld(n, reviews) if n % 3 == 1 else ''}</head><body><header><nav>{_menu(rng, words, 120)}</nav>"
            f'</header><div class="page"><main><article><h1>Item {n}</h1><div class="text">{paragraphs}</div></article>'
            f"{_microdata(n, reviews) if n % 3 == 2 else ''}</main><aside>{_teasers(rng, words)}</aside></div>"
            f"<footer>{_menu(rng, words, 50)}</footer></body></html>"
        )
        yield Sample(html.encode(), " ".join(article), tuple(reviews))


def _head(rng: random.Random, words: list[str]) -> str:
    metas = "".join(f'<meta property="og:{word}" content="{word}">' for word in rng.choices(words, k=20))
    states = ({f"{word}{n}": [n, word] for n, word in enumerate(rng.choices(words, k=300))} for _ in range(10))
    return metas + "".join(f"<script>window.state = {json.dumps(state)};</script>" for state in states)


def _menu(rng: random.Random, words: list[str], size: int) -> str:
    links = (
        f'<a class="link" href="/{word}/{n}"><span>{word}</span></a>'
        for n, word in enumerate(rng.choices(words, k=size))
    )
    return f"""<ul>{"".join(f'<li class="entry">{link}</li>' for link in links)}</ul>"""


def _teasers(rng: random.Random, words: list[str]) -> str:
    return "".join(
        f'<div class="card"><div class="picture"><img src="/{n}.jpg" alt=""></div><div><h3>'
        f'<a href="/story/{rng.randrange(10**6)}?utm_source=side">'
        f"{' '.join(rng.choices(words, k=8))}</a></h3></div></div>"
        for n in range(30)
    )


def _json_ld(n: int, reviews: list[str]) -> str:
    listed = [
        {"@type": "Review", "author": f"Guest {k}", "reviewBody": text, "reviewRating": {"ratingValue": 1 + k % 5}}
        for k, text in enumerate(reviews)
    ]
    product = {"@context": "https://schema.org", "@type": "Product", "name": f"Item {n}", "review": listed}
    return f'<script type="application/ld+json">{json.dumps(product)}</script>'


def _microdata(n: int, reviews: list[str]) -> str:
    listed = "".join(
        f'<div itemprop="review" itemscope itemtype="https://schema.org/Review"><b itemprop="author">Guest {k}</b>'
        '<span itemprop="reviewRating" itemscope itemtype="https://schema.org/Rating">'
        f'<meta itemprop="ratingValue" content="{1 + k % 5}"></span><p itemprop="reviewBody">{text}</p></div>'
        for k, text in enumerate(reviews)
    )
    name = f'<meta itemprop="name" content="Item {n}">'
    return f'<section id="comments" itemscope itemtype="https://schema.org/Product">{name}{listed}</section>'
