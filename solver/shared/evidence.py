"""Ridge regression where each group of coefficients finds its own variance, by MacKay's evidence updates."""

import numpy as np
from scipy import linalg

from solver.arrays import Floats, Longs, group_sums

_FIRST_UPDATES, _LATER_UPDATES = 10, 6
# A group that was dropped starts again with this signal.
_SECOND_CHANCE = 2.0
# A group that spends less than this many degrees of freedom is dropped.
_LEAST_FREEDOM = 0.02
# Keeps an exact fit from driving the system singular.
_MOST_SIGNAL = 1e9


def shrunk_fit(
    gram: Floats, group: Longs, n_rows: int, least_noise: float, start: Floats | None
) -> tuple[Floats, Floats]:
    """The coefficients, and the `start` for a similar fit. The response is the Gram matrix's last column."""
    products, moments, total = gram[:-1, :-1], gram[:-1, -1], gram[-1, -1]
    n_groups = int(group.max()) + 1
    size = group_sums(np.diag(products), group, n_groups)
    # A group's variance over the noise's, times the size of its columns.
    signal = min(0.1 * n_rows, 100.0) if start is None else np.where(start > 0, start, _SECOND_CHANCE)
    signal = np.where(size > 0, signal, 0.0)
    coefficients = np.zeros(len(group))
    for _ in range(_FIRST_UPDATES if start is None else _LATER_UPDATES):
        kept = np.flatnonzero(signal[group] > 0)
        coefficients[:] = 0.0
        if not len(kept) or total <= 0:
            break
        spread = np.sqrt(signal[group[kept]] / size[group[kept]])
        system = products[np.ix_(kept, kept)] * spread * spread[:, None] + np.eye(len(kept))
        root, _ = linalg.lapack.dtrtri(linalg.cholesky(system, lower=True, check_finite=False), lower=True)
        scaled = root.T @ (root @ (spread * moments[kept]))
        coefficients[kept] = spread * scaled
        freedom = group_sums(1 - np.einsum("ij,ij->j", root, root), group[kept], n_groups)
        misfit = max(total - coefficients @ moments - scaled @ scaled, 1e-14 * total)
        noise = max(misfit / max(n_rows - freedom.sum(), 1.0), least_noise)
        change = group_sums(scaled**2, group[kept], n_groups) / (noise * np.maximum(freedom, 1e-300))
        signal = np.where(
            (freedom > _LEAST_FREEDOM) | (change > 1), np.minimum(signal * change, _MOST_SIGNAL), 0.0
        )
    return coefficients, signal
