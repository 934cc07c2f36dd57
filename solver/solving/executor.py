"""Does pieces of work on this machine's threads and on helpers elsewhere, and never waits for a helper.

A piece's output depends on nothing but the piece, so it does not matter who does it, or how many do. A thread
that has nothing else to do repeats a piece that a helper is busy with, and the first to finish counts.
"""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, NamedTuple, Protocol, Self

from numpy.typing import NDArray

_SECONDS_BETWEEN_LOOKS = 0.03


class Piece(NamedTuple):
    """Plain values, so that it can be sent anywhere."""

    name: str
    arguments: tuple[str | float | None, ...]


Output = Mapping[str, NDArray[Any]]
# Its second argument turns true once the output is no longer wanted.
Work = Callable[[Piece, Callable[[], bool]], Output]


class News(NamedTuple):
    finished: Mapping[Piece, Output] = {}
    taken: Collection[Piece] = ()
    # How many pieces may be on offer, the taken ones included.
    room: int = 0


class Helpers(Protocol):
    def look(self) -> News: ...

    def offer(self, pieces: Sequence[Piece]) -> None:
        """These and no others, the most urgent first."""


class _Attempt(NamedTuple):
    piece: Piece
    future: Future[Output]
    abandoned: threading.Event


class Pool:
    def __init__(self, work: Work, threads: int, helpers: Helpers | None = None) -> None:
        self._work, self._threads, self._helpers = work, threads, helpers
        self._executor = ThreadPoolExecutor(threads, thread_name_prefix="piece")
        self._running: list[_Attempt] = []
        # An error counts only once its piece is needed.
        self._done: dict[Piece, Output | BaseException] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for attempt in self._running:
            attempt.abandoned.set()
        self._executor.shutdown(wait=False)
        if self._helpers:
            self._helpers.offer([])

    def gather(self, needed: Sequence[Piece], likely: Callable[[], Iterable[Piece]] = tuple) -> list[Output]:
        """The outputs of `needed`, which the pool then forgets. Idle hands go on to the `likely` pieces."""
        while True:
            self._collect()
            if all(piece in self._done for piece in needed):
                return [self._take(piece) for piece in needed]
            news = self._helpers.look() if self._helpers else News()
            self._done |= news.finished
            if missing := [piece for piece in needed if piece not in self._done]:
                self._deal(missing, likely, news)
                pause = _SECONDS_BETWEEN_LOOKS if self._helpers else None
                wait([attempt.future for attempt in self._running], pause, FIRST_COMPLETED)

    def _collect(self) -> None:
        for attempt in [each for each in self._running if each.future.done()]:
            self._running.remove(attempt)
            if not attempt.abandoned.is_set():
                self._done.setdefault(attempt.piece, attempt.future.exception() or attempt.future.result())

    def _take(self, piece: Piece) -> Output:
        if isinstance(output := self._done.pop(piece), BaseException):
            raise output
        return output

    def _deal(self, missing: list[Piece], likely: Callable[[], Iterable[Piece]], news: News) -> None:
        is_busy_ahead = any(attempt.piece not in missing for attempt in self._running)
        looks_ahead = self._threads > len(missing) or news.room or news.taken or is_busy_ahead
        ahead = (piece for piece in (likely() if looks_ahead else ()) if piece not in self._done)
        wanted = dict.fromkeys([*missing, *ahead])
        for attempt in self._running:
            if attempt.piece not in wanted:
                attempt.abandoned.set()
        mine = {attempt.piece for attempt in self._running if not attempt.abandoned.is_set()}
        free = [piece for piece in wanted if piece not in mine and piece not in news.taken]
        repeats = [piece for piece in missing if piece not in mine and piece in news.taken]
        for piece in islice([*free, *repeats], self._threads - len(self._running)):
            abandoned = threading.Event()
            future = self._executor.submit(self._work, piece, abandoned.is_set)
            self._running.append(_Attempt(piece, future, abandoned))
            mine.add(piece)
        if self._helpers:
            taken = [piece for piece in wanted if piece in news.taken]
            left = [piece for piece in free if piece not in mine]
            self._helpers.offer(taken + left[: max(news.room - len(taken), 0)])
