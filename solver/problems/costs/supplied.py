"""A convex function per row that the caller wrote in NumPy. Its proximal steps run between kernel calls."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Ints, pad
from solver.graphs.network import group_means
from solver.kernels.jit import inline
from solver.kernels.simd import Shape, load, store, zeros
from solver.problems.costs.row_cost import RowCost
from solver.problems.costs.row_loss import ProximalLoss
from solver.problems.costs.row_table import RowTable, add_gradient

# A proximal step this much firmer than the function is a projection onto its domain.
_PROJECTING = 1e30
_PROJECTIONS = 30


class DeferredProx(NamedTuple):
    """Hands each node's linear term out, and leaves zero where the caller adds the proximal point."""

    linear: Floats

    @staticmethod
    @inline
    def prox(data: "DeferredProx", shape: Shape, width: int, begin: int, end: int, rows: Floats) -> None:
        for here in range(begin * width, end * width, len(shape)):
            store(data.linear, here, load(shape, rows, here))
            store(rows, here, zeros(shape))


@dataclass(frozen=True)
class Supplied(RowCost):
    loss: ProximalLoss

    def proximal(self, weight: Floats) -> DeferredProx:
        return DeferredProx(np.empty((len(weight), len(self.terms.ridge))))

    def solve_proximal(self, weight: Floats, linear: Floats) -> Floats:
        """One step of dual ascent, for all rows of a node at once. Exact for a single row."""
        table = self.table
        add_gradient(table, self.owner, -table.dual, linear)
        linear /= weight[:, None]
        softness = (self.by_node(table.weight) / weight)[self.owner]
        self.step(table, self.predictions(linear), softness)
        means, _ = group_means(table.point, table.weight, self.owner, len(weight))
        return np.where(self.labeled[:, None], pad(means), linear)

    def step(self, table: RowTable, score: Floats, softness: Floats) -> None:
        is_kept = np.isinf(softness)[:, None]
        softness = np.where(is_kept, 1.0, softness[:, None])
        center = score + softness * table.dual
        point = self.loss.checked_prox(center, 1 / softness, table.target)
        np.copyto(table.dual, (center - point) / softness, where=~is_kept)
        np.copyto(table.point, point, where=~is_kept)

    def respect_kinks(self, averaged: Floats, x: Floats, cluster: Ints, n_clusters: int) -> None:
        """Project each cluster onto the constraint that it breaks most. Failing that, split it."""
        target, size = self.table.target, self.terms.size
        weight = _PROJECTING * self.loss.curvature(self.table)[:, None]
        for sets in (cluster, np.arange(len(x))):
            for _ in range(_PROJECTIONS):
                z = self.predictions(averaged)
                broken = np.flatnonzero(self.loss.encoded_value(z, target) == np.inf)
                if not len(broken):
                    return
                allowed = self.loss.checked_prox(z, weight, target)
                broken = broken[np.argsort(np.linalg.norm((allowed - z)[broken], axis=1))]
                worst = np.full(len(x), -1)
                worst[sets[self.owner[broken]]] = broken
                np.copyto(averaged[:, :size], allowed[worst[sets]], where=worst[sets, None] >= 0)
