"""Running a search on the index's threads within its time limit, and the parameters that such routes share."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypeVar

from msgspec import Meta

from sinks.api.route import Problem
from sinks.api.service import Service
from sinks.backend import Backend
from sinks.search.errors import BadParameter, Deadline
from sinks.search.searcher import Searcher
from sinks.search.warmup import warm_up

T = TypeVar("T")

Value = Annotated[str, Meta(max_length=2100)]
Near = Annotated[Value | None, Meta(description="Latitude and longitude, as in 41.01,28.98.")]
Radius = Annotated[float, Meta(gt=0, le=21_000)] | None
Correct = Annotated[bool, Meta(description="With false, words are taken as they are typed.")]

_THREADS = min(4, max(2, os.cpu_count() or 0))  # more than cores would take time from the event loop
# Long queries and large pages wait only for each other.
_LIGHT, _HEAVY = ThreadPoolExecutor(_THREADS, "search"), ThreadPoolExecutor(1, "heavy-search")
_WAITING = ThreadPoolExecutor(16, "remote-search")  # these mostly wait for the network
_LIGHT_QUERY, _LIGHT_LIMIT = 120, 100


async def searched(service: Service, text: str, limit: int, work: Callable[[Searcher, Deadline], T]) -> T:
    pool = _LIGHT if len(text) <= _LIGHT_QUERY and limit <= _LIGHT_LIMIT else _HEAVY
    if service.remote:
        pool = _WAITING
    elif not warm_up.cache_info().currsize:  # the first start compiles, which is no query's fault
        await asyncio.to_thread(warm_up)
    deadline = Deadline(service.search_limits.seconds)
    answer = await asyncio.wrap_future(pool.submit(_attempt, service.backend, deadline, work))
    if isinstance(answer, Problem):
        raise answer
    return answer


def _attempt(backend: Backend, deadline: Deadline, work: Callable[[Searcher, Deadline], T]) -> T | Problem:
    """A problem is returned, since a traceback in a future would pin the search's snapshots until a collection."""
    try:
        deadline.check()
        return work(backend.searcher(deadline), deadline)
    except BadParameter as error:
        return Problem(400, str(error), parameter=error.parameter)
    except TimeoutError as error:
        return Problem(504, str(error))
