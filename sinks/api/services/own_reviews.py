"""Letting authors see their posts without waiting for the stages that check them."""

from contextlib import suppress

from sinks.api.service import Gateway
from topics.graph import RECORDS
from topics.kafka.settling import read_token, token_of

_COURTESY_SECONDS = 2
_POST = {("posts", 0): 0}  # no such topic exists, so every reader has reached it


def post_token(token: str) -> str:
    """A write's token, marked as that of a post."""
    return token_of(read_token(token) | _POST)


async def wait_briefly(gateway: Gateway) -> None:
    """Give all accepted writes a moment to pass every stage."""
    with suppress(TimeoutError):
        await gateway.settle(None, _COURTESY_SECONDS)


async def wait_for_posts(gateway: Gateway, timeout: float) -> None:
    """Wait until every accepted post has a document, if only a pending one. Raises TimeoutError."""
    await gateway.settle_hop(RECORDS.name, "documents", timeout)


async def wait_for_write(gateway: Gateway, token: str, timeout: float) -> None:
    """Wait until an author's list shows a write. Raises TimeoutError."""
    if _POST.items() <= (write := read_token(token)).items():
        await wait_for_posts(gateway, timeout)
    else:
        await gateway.settle(write, timeout)
