"""Rows that repeat another, and so would give its label away."""

import numpy as np

from solver.arrays import Floats, Ints, Longs
from solver.problems.rows import Rows

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_copies(rows: Rows, values: Floats | None, site: Ints) -> Longs:
    """For each row, the first of its copies.

    Where many sites have equal rows, as with counts or classes alone, equal rows are no sign of copying.
    """
    tables = [rows.target, rows.features, values]
    content = np.zeros(len(site), np.uint64)
    for column in (column for table in tables if table is not None for column in table.T):
        content = _mixed(content, column)
    _, first, own = np.unique(
        _mixed(content, site.astype(np.float64)), return_index=True, return_inverse=True
    )
    return first[own] if 2 * len(np.unique(content)) > len(first) else np.arange(len(site))


def _mixed(hashes: np.ndarray, column: Floats) -> np.ndarray:
    mixed = (hashes ^ (column + 0.0).view(np.uint64)) * _MIXER
    return np.asarray(mixed ^ (mixed >> np.uint64(32)))
