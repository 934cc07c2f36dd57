"""Losses: how a row's prediction is scored. One file each."""

from solver.problems.losses.absolute import Absolute
from solver.problems.losses.base import Loss
from solver.problems.losses.hinge import Hinge
from solver.problems.losses.huber import Huber
from solver.problems.losses.logistic import Logistic
from solver.problems.losses.node_function import NodeFunction
from solver.problems.losses.poisson import Poisson
from solver.problems.losses.quantile import Quantile
from solver.problems.losses.squared import Squared

LOSSES: dict[str, type[Loss]] = {
    "squared": Squared,
    "absolute": Absolute,
    "huber": Huber,
    "quantile": Quantile,
    "poisson": Poisson,
    "hinge": Hinge,
    "logistic": Logistic,
}

__all__ = [
    "LOSSES",
    "Absolute",
    "Hinge",
    "Huber",
    "Logistic",
    "Loss",
    "NodeFunction",
    "Poisson",
    "Quantile",
    "Squared",
]
