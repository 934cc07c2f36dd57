"""The rows of the shared effects' regression: each labeled row less its neighbors."""

import numpy as np

from solver.arrays import Floats, Longs
from solver.graphs.nearest_labels import NearestLabels
from solver.kernels.jit import kernel
from solver.shared.effects import Grid, corners


@kernel
def differences(
    grid: Grid, places: Floats, nearest: NearestLabels, response: Floats, scale: Floats, rows: Longs
) -> Floats:
    """For each of `rows`, its slots, 1 and its response, less the weighted same of its neighbors."""
    chunk = np.zeros((len(rows), grid.n_slots + 2))
    for k in range(len(rows)):
        own, line = rows[k], chunk[k]
        for neighbor in range(-1, nearest.rows.shape[1]):
            row = own if neighbor < 0 else int(nearest.rows[own, neighbor])
            weight = scale[own] * (1.0 if neighbor < 0 else -nearest.weights[own, neighbor])
            if weight == 0:
                continue
            for effect in range(len(grid.effects)):
                slot, down, across, a, b = corners(grid, places, row, effect)
                line[np.uint32(slot)] += weight * (1 - a) * (1 - b)
                line[np.uint32(slot + down)] += weight * a * (1 - b)
                if across:
                    line[np.uint32(slot + 1)] += weight * (1 - a) * b
                    line[np.uint32(slot + down + 1)] += weight * a * b
            line[grid.n_slots] += weight
            line[grid.n_slots + 1] += weight * response[row]
    return chunk
