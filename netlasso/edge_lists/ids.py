"""Number the ids of nodes.

A hash table that is asked one id at a time waits for memory each time. This one is an array that is filled
and read a block at a time, so the processor fetches many slots at once.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.threads import map_blocks, slices


def index_ids(ids: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
    """The distinct ids, sorted as text, and the place of each id among them."""
    distinct, index = _number(ids, seed=0)
    order = distinct.arg_sort()
    rank = np.empty(len(distinct), np.int32)
    rank[order.to_numpy()] = np.arange(len(distinct), dtype=np.int32)

    def renumber(block: slice) -> None:
        index[block] = rank.take(index[block])

    map_blocks(renumber, slices(len(ids)))
    return distinct.gather(order), index


def _number(ids: pl.Series, seed: int) -> tuple[pl.Series, NDArray[np.int32]]:
    """One id wins each slot. Every id is compared with its slot's winner, and the losers play again."""
    n_slots = 2 ** max(len(ids).bit_length() - 2, 12)
    blocks = slices(len(ids))
    slots = np.full(n_slots, -1, np.int32)
    index = np.empty(len(ids), np.int32)

    def claim(block: slice) -> None:
        slot = (ids[block].hash(seed).to_numpy() & np.uint64(n_slots - 1)).view(np.int64)
        slots[slot] = np.arange(block.start, block.stop, dtype=np.int32)
        index[block] = slot

    map_blocks(claim, blocks)
    has_won = np.zeros(len(ids), bool)
    has_won[slots[slots >= 0]] = True
    winners = pl.concat([ids[block].filter(pl.Series(has_won[block])) for block in blocks], rechunk=True)
    slots[index[has_won]] = np.arange(len(winners), dtype=np.int32)

    def compare(block: slice) -> pl.Series:
        index[block] = slots.take(index[block])
        has_lost[block] = (winners.gather(index[block]) != ids[block]).to_numpy()
        return ids[block].filter(pl.Series(has_lost[block]))

    has_lost = np.empty(len(ids), bool)
    losers = pl.concat(map_blocks(compare, blocks))
    if losers.is_empty():
        return winners, index
    others, their_index = _number(losers, seed + 1)
    index[has_lost] = their_index + len(winners)
    return pl.concat([winners, others], rechunk=True), index
