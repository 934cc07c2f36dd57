"""Runs subtasks on this machine's threads and on helpers elsewhere, and never waits for a helper.

A subtask's output depends on nothing but the subtask, so it does not matter who runs it, or how many do. An
idle thread repeats a subtask that a helper is busy with, and the first to finish counts.
"""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, NamedTuple, Protocol, Self

from numpy.typing import NDArray

_POLL_SECONDS = 0.03


class Subtask(NamedTuple):
    """Plain values, so that it can be sent anywhere."""

    name: str
    arguments: tuple[str | float | None, ...]


Output = Mapping[str, NDArray[Any]]
# Its second argument turns true once the output is no longer wanted.
Work = Callable[[Subtask, Callable[[], bool]], Output]


class News(NamedTuple):
    finished: Mapping[Subtask, Output] = {}
    taken: Collection[Subtask] = ()
    # How many subtasks may be on offer, the taken ones included.
    room: int = 0


class Helpers(Protocol):
    def look(self) -> News: ...

    def offer(self, subtasks: Sequence[Subtask]) -> None:
        """These and no others, the most urgent first."""


class _Attempt(NamedTuple):
    subtask: Subtask
    future: Future[Output]
    abandoned: threading.Event


class Executor:
    def __init__(self, work: Work, threads: int, helpers: Helpers | None = None) -> None:
        self._work, self._threads, self._helpers = work, threads, helpers
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="subtask")
        self._running: list[_Attempt] = []
        # An error counts only once its subtask is needed.
        self._done: dict[Subtask, Output | BaseException] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for attempt in self._running:
            attempt.abandoned.set()
        self._pool.shutdown(wait=False)
        if self._helpers:
            self._helpers.offer([])

    def gather(
        self, needed: Sequence[Subtask], likely: Callable[[], Iterable[Subtask]] = tuple
    ) -> list[Output]:
        """The outputs of `needed`, which are then forgotten. Idle workers precompute the `likely`."""
        while True:
            self._collect()
            if all(subtask in self._done for subtask in needed):
                return [self._take(subtask) for subtask in needed]
            news = self._helpers.look() if self._helpers else News()
            self._done |= news.finished
            if missing := [subtask for subtask in needed if subtask not in self._done]:
                self._assign(missing, likely, news)
                pause = _POLL_SECONDS if self._helpers else None
                wait([attempt.future for attempt in self._running], pause, FIRST_COMPLETED)

    def _collect(self) -> None:
        for attempt in [each for each in self._running if each.future.done()]:
            self._running.remove(attempt)
            if not attempt.abandoned.is_set():
                self._done.setdefault(attempt.subtask, attempt.future.exception() or attempt.future.result())

    def _take(self, subtask: Subtask) -> Output:
        if isinstance(output := self._done.pop(subtask), BaseException):
            raise output
        return output

    def _assign(self, missing: list[Subtask], likely: Callable[[], Iterable[Subtask]], news: News) -> None:
        is_busy_ahead = any(attempt.subtask not in missing for attempt in self._running)
        looks_ahead = self._threads > len(missing) or news.room or news.taken or is_busy_ahead
        ahead = (subtask for subtask in (likely() if looks_ahead else ()) if subtask not in self._done)
        wanted = dict.fromkeys([*missing, *ahead])
        for attempt in self._running:
            if attempt.subtask not in wanted:
                attempt.abandoned.set()
        mine = {attempt.subtask for attempt in self._running if not attempt.abandoned.is_set()}
        free = [subtask for subtask in wanted if subtask not in mine and subtask not in news.taken]
        repeats = [subtask for subtask in missing if subtask not in mine and subtask in news.taken]
        for subtask in islice([*free, *repeats], self._threads - len(self._running)):
            abandoned = threading.Event()
            future = self._pool.submit(self._work, subtask, abandoned.is_set)
            self._running.append(_Attempt(subtask, future, abandoned))
            mine.add(subtask)
        if self._helpers:
            taken = [subtask for subtask in wanted if subtask in news.taken]
            left = [subtask for subtask in free if subtask not in mine]
            self._helpers.offer(taken + left[: max(news.room - len(taken), 0)])
