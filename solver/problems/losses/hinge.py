from dataclasses import dataclass

import numpy as np

from solver.arrays import Floats
from solver.problems.losses.base import check_classes
from solver.problems.losses.logistic import Logistic
from solver.problems.losses.piecewise import Pieces, Piecewise
from solver.problems.rows import NodeProblem


@dataclass(frozen=True)
class Hinge(Piecewise):
    """`max(0, 1 - y z)`, with `y = 1` for class 1 and `y = -1` for class 0: an SVM per node."""

    metric = "error_rate"
    is_classifier = True
    newton_rounds = 3

    @property
    def pieces(self) -> Pieces:
        return Pieces(-0.5, 0.5, tilt=-0.5)

    def check(self, problem: NodeProblem) -> None:
        check_classes(problem, 2)

    def encode(self, target: Floats) -> Floats:
        return np.where(target > 0, 1.0, -1.0)

    def as_response(self, target: Floats) -> Floats:
        return self.encode(target)

    def error(self, response: Floats, target: Floats) -> Floats:
        is_wrong: Floats = ((response > 0) != (target > 0))[:, 0].astype(float)
        return is_wrong

    def newton_terms(self, z: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Logistic loss of twice the margin, whose scale is about the same."""
        slope, curvature = Logistic().newton_terms(2 * z, (target + 1) / 2)
        return slope, 2 * curvature
