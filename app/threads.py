"""Work on a large table a block at a time: a block stays in the cache, and its memory serves the next."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import polars as pl

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")


def map_blocks(work: Callable[[Block], Outcome], blocks: Iterable[Block]) -> list[Outcome]:
    """On as many threads as polars has. The outcomes keep their order, and the earliest error is raised."""
    blocks = iter(blocks)
    first = list(islice(blocks, 2))
    if len(first) < 2:
        return [work(block) for block in first]
    with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
        return list(threads.map(work, chain(first, blocks)))
