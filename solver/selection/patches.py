"""Patches of the graph to hold out: the nodes nearest to each of some random labels."""

import numpy as np

from solver.arrays import Flags, Ints, Longs
from solver.graphs.distances import Distances

PARTS = 5

_LEAST_PATCHES, _GROWTH = 10, 3
# Fewer unlabeled rows than these, in all or for each label, say little about the use.
_LEAST_UNLABELED, _LEAST_SHARE_UNLABELED = 20, 0.02
# In the mean logarithm of the distance to the nearest label.
_CLEARLY_FARTHER = 0.15
# Of labels in a patch.
_MIXED_SIZES = (30, 400)


def deal(units: Ints | Longs, random: np.random.Generator) -> Longs:
    """A part for each row, the same throughout a unit."""
    unit = np.unique(units, return_inverse=True)[1]
    return np.asarray(random.permutation(unit.max() + 1) % PARTS)[unit]


def are_enough(unlabeled: Ints | Longs, labeled: Ints) -> bool:
    return len(unlabeled) >= max(_LEAST_UNLABELED, _LEAST_SHARE_UNLABELED * len(labeled))


def like_unlabeled(
    distances: Distances, node: Ints, at_random: Longs, unlabeled: Ints | Longs, random: np.random.Generator
) -> Longs | None:
    """Parts whose rows lie as far from the other labels as `unlabeled` do. None if random ones do."""

    def remoteness(labeled: Ints, scored: Ints | Longs) -> float:
        apart = distances.to_nearest(labeled)[0][scored]
        return float(np.log1p(apart[np.isfinite(apart)]).mean()) if np.isfinite(apart).any() else 0.0

    def shortfall(part: Longs) -> float:
        return wanted - float(np.mean([remoteness(node[part != k], node[part == k]) for k in range(3)]))

    wanted, best = remoteness(node, unlabeled), None
    least = miss = shortfall(at_random)
    if miss < _CLEARLY_FARTHER:
        return None
    n_patches = len(np.unique(node))
    while miss > 0 and n_patches > _LEAST_PATCHES:
        n_patches = max(n_patches // _GROWTH, _LEAST_PATCHES)
        part = deal(_patches(distances, node, n_patches, random), random)
        if abs(miss := shortfall(part)) < least:
            best, least = part, abs(miss)
    return best


def of_mixed_sizes(distances: Distances, node: Ints, random: np.random.Generator) -> Flags:
    """The rows of a tenth of the small patches, and of a tenth of the large ones."""
    held = np.zeros(len(node), np.bool_)
    for size in _MIXED_SIZES:
        patch = _patches(distances, node, max(len(node) // size, _LEAST_PATCHES), random)
        held |= np.isin(patch, random.permutation(np.unique(patch))[::_LEAST_PATCHES])
    return held


def _patches(distances: Distances, node: Ints, count: int, random: np.random.Generator) -> Ints:
    """Each row's. A node out of every center's reach is one by itself."""
    center = distances.to_nearest(random.permutation(np.unique(node))[:count])[1][node]
    return np.where(center < 0, node, center)
