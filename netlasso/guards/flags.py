"""The warnings of one prediction, as bits."""

from enum import IntFlag, auto

import numpy as np
import polars as pl
from numpy.typing import NDArray

from solver.arrays import Flags

Bits = NDArray[np.int16]


class Flag(IntFlag):
    """The SQL views know these bits, so a new one goes last."""

    outside_range = auto()
    far_from_data = auto()
    unseen_category = auto()
    moved_node = auto()
    no_neighbors = auto()

    def where(self, rows: Flags) -> Bits:
        return rows * np.int16(self.value)


_CODES = pl.Series(
    [[flag.name for flag in Flag(bits)] for bits in range(2 ** len(Flag))], dtype=pl.List(pl.String)
)


def codes(bits: Bits) -> pl.Series:
    return _CODES.gather(bits)
