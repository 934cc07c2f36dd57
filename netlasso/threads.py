"""Work on a large table a block at a time: a block stays in the cache, and its memory serves the next."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

import polars as pl

BLOCK_ROWS = 2**17


def slices(n_rows: int) -> list[slice]:
    return [slice(start, min(start + BLOCK_ROWS, n_rows)) for start in range(0, n_rows, BLOCK_ROWS)]


def map_blocks[Block, Outcome](work: Callable[[Block], Outcome], blocks: Iterable[Block]) -> list[Outcome]:
    return list(stream_blocks(work, blocks))


def map_parts[Block, Outcome](
    work: Callable[[Block], Outcome], parts: Iterable[Block], n_rows: int
) -> Iterator[Outcome]:
    """For a table's columns and the like, which are worth a thread only if it has many rows."""
    return map(work, parts) if n_rows < BLOCK_ROWS else stream_blocks(work, parts)


def stream_blocks[Block, Outcome](
    work: Callable[[Block], Outcome], blocks: Iterable[Block]
) -> Iterator[Outcome]:
    """On as many threads as polars has. The outcomes keep their order, and the earliest error is raised."""
    blocks = iter(blocks)
    first = list(islice(blocks, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    n_threads = pl.thread_pool_size()
    with ThreadPoolExecutor(n_threads) as threads:
        begun: deque[Future[Outcome]] = deque()
        for block in chain(first, blocks):
            begun.append(threads.submit(work, block))
            # No more outcomes than this wait while the caller uses one.
            if len(begun) > 2 * n_threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
