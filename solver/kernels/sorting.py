"""A counting sort."""

import numpy as np

from solver.arrays import Indices, Ints
from solver.kernels.jit import kernel


@kernel
def sort_by_owner(owner: Ints, n_nodes: int) -> tuple[Indices, Indices]:
    """Node `i` owns the rows `order[starts[i] : starts[i + 1]]`."""
    starts = np.zeros(n_nodes + 2, np.uint32)
    for i in owner:
        starts[i + 2] += 1
    for i in range(n_nodes):
        starts[i + 2] += starts[i + 1]
    order = np.empty(len(owner), np.uint32)
    for k in range(len(owner)):
        order[starts[owner[k] + 1]] = k
        starts[owner[k] + 1] += 1
    return starts[:-1], order
