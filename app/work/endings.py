"""Wakes the requests that wait for work to end. All of them share one listening connection."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Protocol
from uuid import UUID

import psycopg

from app.work import store
from app.work.states import ACTIVE, State

_RECONNECT_SECONDS = 1.0
# A waiting request also looks for itself, in case the listening connection has died unnoticed.
_RECHECK_SECONDS = 15.0
# Without notices it looks again after this share of its wait so far, within these bounds.
_POLL_SHARE, _SHORTEST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.2, 0.02, 1.0

logger = logging.getLogger(__name__)


class _HasState(Protocol):
    state: State


class Endings:
    def __init__(self) -> None:
        self._waiting: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        # Changes whenever any job may have ended or been deleted.
        self.epoch = 0
        self.are_announced = False

    async def wait_for[Work: _HasState](
        self, job_id: UUID, read: Callable[[], Awaitable[Work]], seconds: float
    ) -> Work:
        """A job or its task once it has ended, or after `seconds`. It holds no thread or connection."""
        clock = asyncio.get_running_loop().time
        started = clock()
        deadline = started + seconds
        with self._watch(job_id) as may_have_ended:
            while (work := await read()).state in ACTIVE and clock() < deadline:
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(deadline - clock(), self._pause(clock() - started))):
                        await may_have_ended.wait()
                may_have_ended.clear()
            return work

    def _pause(self, waited: float) -> float:
        if self.are_announced:
            return _RECHECK_SECONDS
        return min(max(_POLL_SHARE * waited, _SHORTEST_POLL_SECONDS), _LONGEST_POLL_SECONDS)

    @contextmanager
    def _watch(self, job_id: UUID) -> Iterator[asyncio.Event]:
        """An event that is set whenever work of the job may have ended."""
        key, event = str(job_id), asyncio.Event()
        self._waiting[key].add(event)
        try:
            yield event
        finally:
            self._waiting[key].remove(event)
            if not self._waiting[key]:
                del self._waiting[key]

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        listener = asyncio.create_task(self._listen())
        try:
            yield
        finally:
            listener.cancel()
            with suppress(asyncio.CancelledError):
                await listener

    async def _listen(self) -> None:
        while True:
            try:
                async with store.listen_for_endings() as notices:
                    if notices is None:
                        logger.info("The database is behind a pooler, so waiting requests poll it")
                        return
                    self.are_announced = True
                    # Work may have ended while nobody listened.
                    self._wake(*self._waiting)
                    async for notice in notices:
                        self._wake(notice.payload)
            except psycopg.Error as error:
                self.are_announced = False
                # They look for themselves, and find their work or that the database is away.
                self._wake(*self._waiting)
                logger.warning("Not listening for work that ends: %s", error)
            await asyncio.sleep(_RECONNECT_SECONDS)

    def _wake(self, *job_ids: str) -> None:
        self.epoch += 1
        for job_id in job_ids:
            for event in self._waiting.get(job_id, ()):
                event.set()


endings = Endings()
