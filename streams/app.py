"""The Faust app. It hosts the agents, timers and lifecycle, while confluent-kafka moves the data.

Faust's own topics acknowledge an event that failed, and its tables can get ahead of Kafka, so each agent reads a
channel of whole batches instead.
"""

import asyncio
import logging
import os
import signal
import sys
import tempfile
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any, NoReturn, Protocol, TypeVar

import faust

from processors.discovery import modules
from streams.allocator import collect_seldom, share_heaps
from streams.monitoring import metrics
from streams.runtime.consumer import Batch
from topics.errors import Damaged
from topics.graph import Node

log = logging.getLogger(__name__)

T = TypeVar("T")


def run_role(role: Coroutine[Any, Any, None]) -> NoReturn:
    """Run a role, and end the process once it has closed its stores and clients.

    Python would first wait for background threads, which may spend a minute compiling to no purpose.
    If a damaged store ends the role, the process starts afresh in place, and rebuilds the store as it opens it.
    """

    async def run() -> NoReturn:
        try:
            await role
        except Damaged as damage:
            log.error("Starting again. %s", damage)
            os.execv(sys.executable, sys.orig_argv)
        sys.stdout.flush()
        os._exit(0)

    share_heaps()
    asyncio.run(run())


class PollLoop(Protocol):
    node: Node

    def poll(self) -> Batch | None: ...
    def run(self, batch: Batch) -> None: ...
    def close(self) -> None: ...


class App(faust.App):
    class BootStrategy(faust.App.BootStrategy):  # type: ignore[misc,valid-type]
        enable_kafka = False
        enable_web = False

    def __init__(self, name: str) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="molva-")  # Faust insists on a folder, and leaves it empty
        super().__init__(name, datadir=self._scratch.name, web_enabled=False, loop=asyncio.get_running_loop())
        self._pumps: list[Callable[[], Any]] = []
        self.stopping = asyncio.Event()

    async def _wait_for_table_recovery_completed(self) -> bool:
        """There are no Faust tables, and timers would wait for them for ever."""
        return False

    def timer(self, *args: Any, **options: Any) -> Callable[..., Any]:  # type: ignore[override]
        """A job that fails runs again at its next time. Faust would end every timer, and leave the process running."""
        schedule = super().timer(*args, **options)

        def add(job: Callable[..., Awaitable[None]]) -> Any:
            @wraps(job)
            async def attempt(*app: object) -> None:
                try:
                    await job(*app)
                except Exception:
                    if not self.stopping.is_set():  # or else it has only found a store closed
                        log.exception("%s failed, and will run again.", job.__name__)

            return schedule(attempt)

        return add

    def host(self, loop: PollLoop) -> None:
        """Add an agent for a poll loop. It has a thread of its own, and one batch at a time."""
        thread, channel = ThreadPoolExecutor(1, loop.node.name), self.channel()

        def timed(call: Callable[..., T], *args: object) -> T:
            began = time.thread_time()
            try:
                return call(*args)
            finally:
                metrics.BATCH_CPU.labels(loop.node.name).inc(time.thread_time() - began)

        def in_thread(call: Callable[..., T], *args: object) -> "asyncio.Future[T]":
            return asyncio.get_running_loop().run_in_executor(thread, timed, call, *args)

        async def agent(batches: AsyncIterable[tuple[Batch, "asyncio.Future[None]"]]) -> None:
            async for batch, done in batches:
                try:
                    await in_thread(loop.run, batch)
                    done.set_result(None)
                except Exception as error:
                    done.set_exception(error)

        def next_batch() -> Batch | None:
            """Waits in the poll loop's own thread, so that an idle poll loop does not keep waking the event loop."""
            while not self.stopping.is_set():
                if batch := loop.poll():
                    return batch
            return None

        async def pump() -> None:
            try:
                while batch := await in_thread(next_batch):
                    done = asyncio.get_running_loop().create_future()
                    await channel.put((batch, done))  # type: ignore[arg-type]
                    await done
            finally:
                self.stopping.set()
                await in_thread(loop.close)

        self.agent(channel, name=loop.node.name)(agent)
        self._pumps.append(pump)

    def install_jobs(self, role: str, *args: object) -> None:
        for job in modules("streams.jobs").values():
            if job.ROLE in (role, "any"):
                job.install(self, *args)

    async def run_until_stopped(self) -> None:
        """Run until SIGTERM or SIGINT, or until a poll loop fails in a way that no retry mends."""
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self.stopping.set)
        await self.start()
        self.flow_control.resume()
        collect_seldom()
        # A request or a commit gives up the GIL many times, and each time would wait out 5 ms of another's batch.
        sys.setswitchinterval(0.001)
        results = await asyncio.gather(self.stopping.wait(), *(pump() for pump in self._pumps), return_exceptions=True)
        await self.stop()
        self._scratch.cleanup()
        for result in results:
            if isinstance(result, BaseException):
                raise result
