"""The rows that stand for all, where an effect is told from its average."""

import numpy as np

from netlasso.contents.contents import Contents
from solver.arrays import Longs

# A wide model gets fewer rows, to stay within so many contributions.
_LEAST_ROWS, _MOST_ROWS, _MOST_CELLS = 100, 2000, 2_000_000


def typical_rows(contents: Contents) -> Longs:
    """The same sample of the labeled rows every time."""
    encoding, rows = contents.manifest.encoding, np.flatnonzero(contents.design().labeled_rows)
    width = encoding.n_coefficients + encoding.n_outputs * len(encoding.all_columns)
    count = min(max(_MOST_CELLS // width, _LEAST_ROWS), _MOST_ROWS, len(rows))
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
