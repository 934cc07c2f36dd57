"""Squared loss without features: `f_i(x) = h_i |x - center_i|^2 / 2`."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Ints, pad
from solver.graphs.halo import WHOLE, Halo
from solver.graphs.network import group_means
from solver.kernels.jit import inline, kernel
from solver.kernels.simd import Shape, load, store
from solver.problems.costs.base import NodeCost, NodeGap, Repair


class IsotropicProx(NamedTuple):
    center: Floats
    hessian: Floats
    weight: Floats

    @staticmethod
    @inline
    def prox(data: "IsotropicProx", shape: Shape, width: int, begin: int, end: int, rows: Floats) -> None:
        for i in range(np.uint32(begin), np.uint32(end)):
            hessian = data.hessian[i]
            inverse = 1.0 / (hessian + data.weight[i])
            for j in range(width // len(shape)):
                at = i * width + j * len(shape)
                store(rows, at, inverse * (load(shape, rows, at) + hessian * load(shape, data.center, at)))


@dataclass(frozen=True)
class Isotropic(NodeCost):
    center: Floats
    hessian: Floats
    constant: float = 0.0

    @classmethod
    def of_rows(cls, node: Ints, n_nodes: int, targets: Floats, weight: Floats) -> Isotropic:
        each_row = cls(pad(targets), 2.0 * weight)
        nodes = each_row.contract(node, n_nodes)
        return cls(nodes.center, nodes.hessian, each_row.value(nodes.center.take(node, axis=0)))

    @cached_property
    def labeled(self) -> Flags:
        return self.hessian > 0

    def contract(self, group: Ints, n_groups: int) -> Isotropic:
        return Isotropic(*group_means(self.center, self.hessian, group, n_groups))

    def node_values(self, x: Floats) -> Floats:
        return _node_values(x, self.center, self.hessian)

    def residual(self, x: Floats, outflow: Floats) -> Floats:
        outflow += self.hessian[:, None] * (x - self.center)
        return outflow

    def minimizer(self) -> Floats:
        return self.center.copy()

    def curvature(self) -> Floats:
        return self.hessian

    def proximal(self, weight: Floats) -> IsotropicProx:
        return IsotropicProx(self.center, self.hessian, weight)

    def duality_gap(self, x: Floats, outflow: Floats, repair: Repair) -> NodeGap:
        repair.drain(outflow, self.labeled)
        return NodeGap(_conjugate_gap(x, self.center, self.hessian, outflow))

    def spread(self, x: Floats, objective: float, halo: Halo = WHOLE) -> tuple[float, float]:
        # Projecting onto the labels' bounding box lowers every term.
        return bounding_diameter(self.center, self.labeled, halo), 0.0


def bounding_diameter(points: Floats, included: Flags, halo: Halo) -> float:
    low, high = _bounding_box(points, included)
    return float(np.linalg.norm(halo.max([-low, high]).sum(axis=0)))


@kernel
def _bounding_box(points: Floats, included: Flags) -> tuple[Floats, Floats]:
    low, high = np.full(points.shape[1], np.inf), np.full(points.shape[1], -np.inf)
    for i in range(len(points)):
        if included[i]:
            for j in range(points.shape[1]):
                low[j], high[j] = min(low[j], points[i, j]), max(high[j], points[i, j])
    return low, high


@kernel
def _node_values(x: Floats, center: Floats, hessian: Floats) -> Floats:
    values = np.empty(len(x))
    for i in range(len(x)):
        squares = 0.0
        for j in range(x.shape[1]):
            squares += hessian[i] * (x[i, j] - center[i, j]) ** 2
        values[i] = squares / 2
    return values


@kernel
def _conjugate_gap(x: Floats, center: Floats, hessian: Floats, outflow: Floats) -> float:
    summed = 0.0
    for i in range(len(x)):
        if hessian[i] > 0:
            squares = 0.0
            for j in range(x.shape[1]):
                squares += (hessian[i] * (x[i, j] - center[i, j]) + outflow[i, j]) ** 2
            summed += squares / (2 * hessian[i])
    return summed
