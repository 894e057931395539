"""A page with two reviews, in markup and in its text. FOUND is the id of the first on cakes.test."""

import json

from processors.extraction.page import extract
from topics.pages import Page

WORDS, KEPT = "My neighbour zanzibarov ruined the cake for us and never said that he was sorry", "Fine quince tart"


def page(url="http://cakes.test/", **fields):
    reviews = [("Quenby Q.", WORDS), ("Ann", KEPT)]
    markup = json.dumps([{"@type": "Review", "author": author, "reviewBody": text} for author, text in reviews])
    shown = "".join(
        f'<li><b data-user="{n}">{author}</b><p>{text}</p></li>' for n, (author, text) in enumerate(reviews)
    )
    return {"url": url, "html": f'<script type="application/ld+json">{markup}</script><ul>{shown}</ul>', **fields}


FOUND = extract(Page(**page())).reviews[0].id
