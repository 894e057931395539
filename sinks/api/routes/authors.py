"""An author's own reviews."""

import asyncio
from typing import Annotated

import msgspec

from sinks.api.route import Limit, Listing, Query, Route, first_page
from sinks.api.service import Service
from sinks.api.services.own_reviews import wait_briefly, wait_for_write
from sinks.api.settings import ServiceSettings
from sinks.api.visibility import visible
from topics.reviews import ReviewDocument


class ByAuthor(Query, kw_only=True):
    id: Annotated[str, msgspec.Meta(description="`source:author_id`, or `author_id` where there is no source.")]
    limit: Limit = 100
    cursor: str | None = None
    # Under another name here, since the server makes `after` wait for every stage.
    token: Annotated[str | None, msgspec.Meta(description="A write's token.")] = msgspec.field(
        name="after", default=None
    )


async def own_reviews(service: Service, query: ByAuthor) -> Listing[ReviewDocument]:
    """An author's reviews that the key may see. A post that has yet to be checked is pending."""
    if query.token:
        await wait_for_write(service.gateway, query.token, service.settings.get(ServiceSettings).after_seconds)
    else:
        await wait_briefly(service.gateway)
    return await asyncio.to_thread(_listing, service, query)


def _listing(service: Service, query: ByAuthor) -> Listing[ReviewDocument]:
    documents = service.documents()
    written = map(documents.reviews.get, documents.lists.written_by(query.id, query.cursor))
    return first_page(visible(written), query.limit)


ROUTES = [Route("GET", "/v1/authors/{id}/reviews", own_reviews)]
