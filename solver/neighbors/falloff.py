"""How the weight of an edge falls with a neighbor's distance and rank."""

from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats


def closeness(distances: Floats, scale: float) -> Floats:
    """1 at no distance, and a half at `scale`."""
    return scale / (scale + distances)


class Falloff(NamedTuple):
    """A weight is `closeness ** decay / rank ** rank_decay`. Neighbors at one distance share a rank."""

    decay: float = 1.0
    rank_decay: float = 0.0

    def weights(self, distances: Floats, scale: float, counts: Flags | None = None) -> Floats:
        """Each row of `distances` rises. Only the neighbors that `counts` marks take up a rank."""
        weights: Floats = closeness(distances, scale) ** self.decay
        if not self.rank_decay:
            return weights
        counts = np.ones(distances.shape, np.bool_) if counts is None else counts
        before, is_farther = counts.cumsum(axis=1) - counts, np.ones_like(counts)
        is_farther[:, 1:] = distances[:, 1:] > distances[:, :-1] * (1 + 1e-9)
        ranks = 1 + np.maximum.accumulate(before * is_farther, axis=1)
        return np.asarray(weights / ranks**self.rank_decay)
