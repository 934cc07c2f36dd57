"""Lets the requests that arrive together share one read."""

import asyncio
import contextvars
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")


class BatchedReader(Generic[_Key, _Value]):
    """Nothing is cached: each caller is answered by a read that began after it asked."""

    def __init__(self, read: Callable[[list[_Key]], Mapping[_Key, _Value]]) -> None:
        self._read = read
        # Its own, so that uploads which fill the shared pool of threads hold no reader up.
        self._thread = ThreadPoolExecutor(1, "batches")
        self._waiting: list[tuple[_Key, asyncio.Future[_Value | None]]] = []
        self._reading: asyncio.Task[None] | None = None

    async def get(self, key: _Key) -> _Value | None:
        answer: asyncio.Future[_Value | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((key, answer))
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._serve(), context=contextvars.Context())
        return await answer

    async def _serve(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            keys = list({key for key, _ in batch})
            try:
                found = await asyncio.get_running_loop().run_in_executor(self._thread, self._read, keys)
            except Exception as error:
                for _, answer in batch:
                    if not answer.cancelled():
                        answer.set_exception(error)
            else:
                for key, answer in batch:
                    if not answer.cancelled():
                        answer.set_result(found.get(key))
