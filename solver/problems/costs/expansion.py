"""A cost without features, to second order about one point. Its steps take no exponentials."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Ints, aligned_zeros, group_sums
from solver.graphs.halo import WHOLE, Halo
from solver.graphs.network import group_means
from solver.kernels.jit import inline, kernel
from solver.kernels.simd import Shape, load, store, total, zeros
from solver.problems.costs.base import LEAST_WEIGHT, NodeCost, NodeGap, Repair, apply_prox
from solver.problems.costs.isotropic import Isotropic
from solver.problems.costs.row_sum import RowSum

# Of a logit. A class that a row was wrongly denied gets enough curvature to move no further.
_LONGEST_MOVE = 4.0


class ExpansionProx(NamedTuple):
    """A diagonal less one rank, inverted by Sherman and Morrison's formula."""

    shift: Floats
    inverse: Floats
    coupling: Floats

    @staticmethod
    @inline
    def prox(data: "ExpansionProx", shape: Shape, width: int, begin: int, end: int, rows: Floats) -> None:
        for i in range(np.uint32(begin), np.uint32(end)):
            product = zeros(shape)
            for j in range(width // len(shape)):
                at = i * width + j * len(shape)
                product += load(shape, rows, at) * load(shape, data.coupling, at)
            along = total(product)
            for j in range(width // len(shape)):
                at = i * width + j * len(shape)
                free = load(shape, rows, at) * load(shape, data.inverse, at) + load(shape, data.shift, at)
                store(rows, at, free + along * load(shape, data.coupling, at))


@dataclass(frozen=True)
class Expansion(NodeCost):
    """`f_i(anchor + d) = slope . d + d' H d / 2`, with `H = diag(mass + ridge)`.

    A softmax is the same after adding a number to every logit, so there `H` is less `mass mass' / SUM mass`.
    """

    anchor: Floats
    slope: Floats
    mass: Floats
    ridge: Floats
    is_softmax: bool

    @staticmethod
    def exists_for(cost: NodeCost) -> bool:
        if isinstance(cost, RowSum):
            table = cost.table
            is_known = table.target.shape[1] == 1 or cost.loss.is_classifier
            return is_known and cost.loss.is_smooth and table.block == 1 and not cost.terms.has_kinks
        return isinstance(cost, Isotropic)

    @classmethod
    def of(cls, cost: NodeCost, x: Floats) -> Expansion:
        """`cost` must have followed `x`."""
        slope = cost.residual(x, aligned_zeros(*x.shape))
        if not isinstance(cost, RowSum):
            mass = np.repeat(cost.curvature()[:, None], x.shape[1], axis=1)
            return cls(x.copy(), slope, mass, np.zeros(len(x)), False)
        table = cost.table
        if is_softmax := table.target.shape[1] > 1:
            mass = _class_masses(table.dual, table.target, table.weight, cost.owner, np.zeros_like(x))
        else:
            mass = cost.by_node(table.weight * cost.loss.model_curvature(cost.predictions(x), table))[:, None]
        return cls(x.copy(), slope, mass, cost.count * cost.terms.ridge[0], is_softmax)

    @cached_property
    def labeled(self) -> Flags:
        return self.curvature() > 0

    @cached_property
    def diagonal(self) -> Floats:
        return _diagonal(self.mass, self.ridge, self.is_softmax)

    def add_product(self, move: Floats, sums: Floats) -> Floats:
        """Add `H move` to `sums`."""
        return _add_product(self.mass, self.ridge, self.is_softmax, move, sums)

    def contract(self, group: Ints, n_groups: int) -> Expansion:
        return self.coarse_model(self.anchor, group, n_groups)

    def coarse_model(self, x: Floats, group: Ints, n_groups: int) -> Expansion:
        anchor = group_means(x, self.curvature(), group, n_groups)[0]
        slope = self.residual(anchor.take(group, axis=0), np.zeros_like(x))
        slope, mass = (row_sums(each, group, n_groups) for each in (slope, self.mass))
        return Expansion(anchor, slope, mass, group_sums(self.ridge, group, n_groups), self.is_softmax)

    def node_values(self, x: Floats) -> Floats:
        move = x - self.anchor
        values: Floats = np.einsum("ij,ij->i", move, self.add_product(move, 2 * self.slope)) / 2
        return values

    def residual(self, x: Floats, outflow: Floats) -> Floats:
        outflow += self.slope
        return self.add_product(x - self.anchor, outflow)

    def minimizer(self) -> Floats:
        weight = LEAST_WEIGHT * self.curvature() + ~self.labeled
        x = (weight * self.labeled)[:, None] * self.anchor
        apply_prox(self.proximal(weight), x)
        return x

    def curvature(self) -> Floats:
        return self._curvature

    def proximal(self, weight: Floats) -> ExpansionProx:
        return _inverted(self.anchor, self.slope, self.mass, self.ridge, self.is_softmax, weight)

    def duality_gap(self, x: Floats, outflow: Floats, repair: Repair) -> NodeGap:
        """Only the cost that it stands for proves anything."""
        return NodeGap(np.inf)

    def spread(self, x: Floats, objective: float, halo: Halo = WHOLE) -> tuple[float, float]:
        return np.inf, 0.0

    @cached_property
    def _curvature(self) -> Floats:
        return _largest(self.diagonal)


@kernel
def row_sums(rows: Floats, group: Ints, n_groups: int) -> Floats:
    sums = np.zeros((n_groups, rows.shape[1]))
    for i in range(len(group)):
        g = np.uint32(group[i])
        for j in range(rows.shape[1]):
            sums[g, j] += rows[i, j]
    return sums


@kernel
def _largest(rows: Floats) -> Floats:
    largest = np.zeros(len(rows))
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            largest[i] = max(largest[i], rows[i, j])
    return largest


@kernel
def _class_masses(dual: Floats, target: Floats, weight: Floats, owner: Ints, mass: Floats) -> Floats:
    for k in range(len(owner)):
        i = np.uint32(owner[k])
        for c in range(dual.shape[1]):
            mass[i, c] += weight[k] * max(dual[k, c] + target[k, c], abs(dual[k, c]) / _LONGEST_MOVE)
    return mass


@inline
def _coupling(mass: Floats, i: int, is_softmax: bool) -> float:
    """The factor of `mass mass'`."""
    summed = 0.0
    for j in range(mass.shape[1] if is_softmax else 0):
        summed += mass[i, j]
    return 1.0 / summed if summed > 0 else 0.0


@kernel
def _diagonal(mass: Floats, ridge: Floats, is_softmax: bool) -> Floats:
    diagonal = np.empty_like(mass)
    for i in range(len(mass)):
        coupling = _coupling(mass, i, is_softmax)
        for j in range(mass.shape[1]):
            diagonal[i, j] = mass[i, j] * max(1.0 - coupling * mass[i, j], 0.0) + ridge[i]
    return diagonal


@kernel
def _add_product(mass: Floats, ridge: Floats, is_softmax: bool, move: Floats, sums: Floats) -> Floats:
    for i in range(len(mass)):
        mean = 0.0
        for j in range(mass.shape[1]):
            mean += mass[i, j] * move[i, j]
        mean *= _coupling(mass, i, is_softmax)
        for j in range(mass.shape[1]):
            sums[i, j] += mass[i, j] * (move[i, j] - mean) + ridge[i] * move[i, j]
    return sums


@kernel
def _inverted(
    anchor: Floats, slope: Floats, mass: Floats, ridge: Floats, is_softmax: bool, weight: Floats
) -> ExpansionProx:
    shift, inverse, coupling = np.empty_like(mass), np.empty_like(mass), np.empty_like(mass)
    for i in range(len(mass)):
        rest, summed, along = ridge[i] + weight[i], 0.0, 0.0
        for j in range(mass.shape[1]):
            inverse[i, j] = 1.0 / (mass[i, j] + rest)
            summed += mass[i, j] * inverse[i, j]
        scale = 1.0 / np.sqrt(rest * summed) if is_softmax and summed > 0 else 0.0
        for j in range(mass.shape[1]):
            coupling[i, j] = scale * mass[i, j] * inverse[i, j]
            shift[i, j] = slope[i, j] + weight[i] * anchor[i, j]
            along += coupling[i, j] * shift[i, j]
        for j in range(mass.shape[1]):
            shift[i, j] = anchor[i, j] - inverse[i, j] * shift[i, j] - along * coupling[i, j]
    return ExpansionProx(shift, inverse, coupling)
