import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from solver.arrays import Flags, Floats
from solver.errors import ProblemError
from solver.kernels.pointers import Pointer
from solver.problems.costs.row_table import RowTable
from solver.problems.losses.base import Loss, check_classes
from solver.problems.rows import NodeProblem

_NEWTON_STEPS = 100
# After a Newton step this short, the error is under a hundredth of it.
_SHORT = 0.02
_LEAST_CURVATURE = 1e-15
_LEAST_NEWTON_WEIGHT = 0.01


@dataclass(frozen=True)
class Logistic(Loss):
    """Cross-entropy: of one logit for two classes, and of the softmax of a logit per class for more."""

    n_classes: int = 2

    intercept_ridge = 1e-6
    work = 20
    metric = "brier"
    is_classifier = True

    def __post_init__(self) -> None:
        if self.n_classes < 2:
            raise ProblemError(f"n_classes is {self.n_classes}; a classifier needs two or more.")

    @property
    def is_smooth(self) -> bool:
        return True

    def check(self, problem: NodeProblem) -> None:
        check_classes(problem, self.n_classes)
        is_boxed = problem.bounds is not None and np.isfinite(problem.bounds).all()
        is_held = problem.ridge or problem.l1 or problem.group or is_boxed
        if self.n_classes > 2 and problem.rows.n_features and not is_held:
            raise ProblemError(
                "With features and more than two classes, nothing holds the slopes of logistic loss in "
                "place. Set ridge, l1 or group above 0, or give bounds."
            )

    def encode(self, target: Floats) -> Floats:
        """Indicators of the classes, less that of class 0 where there are two."""
        is_class: Flags = target > 0 if self.n_classes == 2 else target == np.arange(self.n_classes)
        return is_class.astype(float)

    def response(self, z: Floats) -> Floats:
        """The probability of each class."""
        probabilities: Floats = (
            special.expit(np.hstack([-z, z])) if self.n_classes == 2 else special.softmax(z, axis=1)
        )
        return probabilities

    def as_response(self, target: Floats) -> Floats:
        indicators: Floats = (np.maximum(target, 0) == np.arange(self.n_classes)).astype(float)
        return indicators

    def error(self, response: Floats, target: Floats) -> Floats:
        """Brier's score. One confident mistake cannot outweigh the rest, as it can in the loss itself."""
        error: Floats = ((response - self.as_response(target)) ** 2).sum(axis=1)
        return error

    def newton_terms(self, z: Floats, target: Floats) -> tuple[Floats, Floats]:
        probability = self.response(z)[:, -z.shape[1] :]
        return probability - target, np.maximum(probability * (1 - probability), _LEAST_NEWTON_WEIGHT)

    def information(self, z: Floats, target: Floats, weight: Floats, n_fitted: int) -> tuple[Floats, Floats]:
        probability = self.response(z)[:, -z.shape[1] :, None]
        curvature = weight[:, None, None] * probability * (np.eye(z.shape[1]) - probability.mT)
        return curvature, curvature

    def encoded_value(self, z: Floats, target: Floats) -> Floats:
        value: Floats
        if self.n_classes == 2:
            margin = (2 * target[:, 0] - 1) * z[:, 0]
            value = np.log1p(np.exp(-np.abs(margin))) + np.maximum(-margin, 0)
        else:
            top = z.max(axis=1)
            value = np.log(np.exp(z - top[:, None]).sum(axis=1)) + (top - (z * target).sum(axis=1))
        return value

    def step(self) -> Callable[..., None]:
        return _sigmoid_step if self.n_classes == 2 else _softmax_step

    def fenchel_gap(self, z: Floats, table: RowTable) -> Floats:
        probability = table.dual + table.target
        entropy = special.entr(probability).sum(axis=1)
        if self.n_classes == 2:
            entropy += special.entr(1 - table.target[:, 0] - table.dual[:, 0])
        gap: Floats = self.encoded_value(z, table.target) - entropy - (table.dual * z).sum(axis=1)
        return gap

    def curvature(self, table: RowTable) -> Floats:
        error = np.abs(table.dual)
        curvature: Floats = (error * (1 - error)).max(axis=1) * min(
            self.n_classes - 1, 1.5
        ) + _LEAST_CURVATURE
        return curvature

    def dual_range(self, target: Floats) -> tuple[Floats, Floats]:
        return -target, 1 - target

    def dual_at_zero(self, target: Floats) -> Floats:
        return 1 / self.n_classes - target

    def intercept_for(self, mean_target: Floats) -> Floats:
        share = np.clip(mean_target, 1e-3, 1 - 1e-3)
        if self.n_classes == 2:
            return special.logit(share)
        logits: Floats = np.log(share) - np.log(share).mean(axis=1, keepdims=True)
        return logits


def _sigmoid_step(
    _n_outputs: int,
    _constants: Pointer,
    target: Pointer,
    score: Pointer,
    softness: float,
    dual: Pointer,
    point: Pointer,
) -> None:
    """Newton's method on `z + softness (loss'(z) - dual) = score`, which is monotone on each side of 0."""
    sign, z, slope = 2.0 * target[0] - 1.0, point[0], dual[0]
    for _ in range(_NEWTON_STEPS):
        curvature = abs(slope) * (1.0 - abs(slope))
        move = (score[0] - z - softness * (slope - dual[0])) / (1.0 + softness * curvature)
        z = 0.0 if abs(move) > 1.0 and z * (z + move) < 0 else z + move
        slope = -sign / (1.0 + math.exp(sign * z))
        if abs(move) < _SHORT:
            break
    point[0], dual[0] = z, slope


def _softmax_step(
    n_outputs: int,
    _constants: Pointer,
    target: Pointer,
    score: Pointer,
    softness: float,
    dual: Pointer,
    point: Pointer,
) -> None:
    """The same equation by damped Newton steps; the Hessian is diagonal less one rank."""
    for c in range(n_outputs):
        score[c] += softness * dual[c]
    for _ in range(_NEWTON_STEPS):
        weighted = mass = 0.0
        for c in range(n_outputs):
            probability = dual[c] + target[c]
            share = probability / (1.0 + softness * probability)
            weighted += share * (score[c] - point[c] - softness * dual[c])
            mass += share
        # Until the probabilities are taken anew, `dual` holds the Newton step.
        lowest, highest = math.inf, -math.inf
        for c in range(n_outputs):
            curvature = softness * (dual[c] + target[c])
            move = (score[c] - point[c] - softness * dual[c] + curvature * weighted / mass) / (
                1.0 + curvature
            )
            dual[c], lowest, highest = move, min(lowest, move), max(highest, move)
        span = highest - lowest
        damping, top = math.log1p(span) / span if span > 0.5 else 1.0, -math.inf
        for c in range(n_outputs):
            point[c] += damping * dual[c]
            top = max(top, point[c])
        mass = 0.0
        for c in range(n_outputs):
            dual[c] = math.exp(point[c] - top)
            mass += dual[c]
        for c in range(n_outputs):
            dual[c] = dual[c] / mass - target[c]
        if span < _SHORT:
            break
