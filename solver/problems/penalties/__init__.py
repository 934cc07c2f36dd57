"""Penalties: what a difference across an edge costs. One file each."""

from solver.problems.penalties.base import Penalty
from solver.problems.penalties.elastic import Elastic
from solver.problems.penalties.l1 import L1
from solver.problems.penalties.l2 import L2
from solver.problems.penalties.laplacian import Laplacian
from solver.problems.penalties.log import Log

PENALTIES: dict[str, type[Penalty]] = {
    "l2": L2,
    "l1": L1,
    "log": Log,
    "laplacian": Laplacian,
    "elastic": Elastic,
}

__all__ = ["L1", "L2", "PENALTIES", "Elastic", "Laplacian", "Log", "Penalty"]
