"""A page's text is checked for copies."""

from collections.abc import Iterator

from processors.duplicates.sketch import sketch_page
from streams.fanout._sketches import sketch_shares
from streams.shares import Share, to_assemble
from streams.stage import Context
from topics.pages import PageText


def fan_out(page: PageText, context: Context) -> Iterator[Share]:
    yield from sketch_shares(sketch_page(page, context.rules), context)
    yield to_assemble(context, page.id, page)
