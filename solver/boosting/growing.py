"""Grows trees with XGBoost, on the gradients of any of the solver's losses."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Singles
from solver.boosting.trees import DEPTH, Trees
from solver.problems.losses import Loss

_SETTINGS = {
    "eta": 0.06,
    "max_depth": DEPTH,
    "min_child_weight": 5,
    "reg_lambda": 10,
    "max_bin": 128,
    "subsample": 0.8,
    "colsample_bytree": 0.7,
    "colsample_bynode": 0.5,
    "base_score": 0,
    "verbosity": 0,
}
_MOST_ROUNDS, _PATIENCE = 1000, 20
# A round must lower the best error by this share to count as progress.
_LEAST_GAIN = 3e-4


class Examples(NamedTuple):
    """The trees add to `start`, which is a linear prediction."""

    inputs: Singles
    start: Floats
    target: Floats
    # A column, with a mean of about 1.
    weight: Floats

    def take(self, rows: Flags) -> Examples:
        return Examples(self.inputs[rows], self.start[rows], self.target[rows], self.weight[rows])


def is_available() -> bool:
    """On macOS, XGBoost needs a library that pip cannot install."""
    try:
        import xgboost  # noqa: F401
    except ValueError, OSError:
        return False
    return True


def grow(
    loss: Loss, known: Examples, held: Examples, *, seed: int, threads: int, should_stop: Callable[[], bool]
) -> tuple[Trees, int]:
    """Until the error of `held` has long stopped falling. Also the number of trees at which it was least."""
    import xgboost  # Slow to import, and scoring can do without it.

    terms = weighted_terms(loss, known)
    slope, curvature = terms(known.start)
    # XGBoost works in single precision, and its settings expect a curvature of 1.
    weight = float(curvature.mean())
    unit = float(np.abs(slope).mean()) / weight or 1.0
    train, test = (
        xgboost.DMatrix(each.inputs, np.zeros_like(each.start), nthread=threads) for each in (known, held)
    )
    booster = xgboost.Booster(_SETTINGS | {"seed": seed, "nthread": threads}, [train, test])

    def scores(rows: Examples, matrix: Any) -> Floats:
        added: Floats = booster.predict(matrix, output_margin=True, validate_features=False).astype(
            np.float64
        )
        return rows.start + unit * added.reshape(rows.start.shape)

    least, best = np.inf, 0
    for round_ in range(_MOST_ROUNDS):
        booster.boost(train, round_, grad=slope / (unit * weight), hess=curvature / weight)
        errors = loss.error(loss.response(scores(held, test)), held.target)
        if (error := (held.weight[:, 0] * errors).mean()) < least:
            least, best = error * (1 - _LEAST_GAIN), round_
        if round_ >= best + _PATIENCE or should_stop():
            break
        slope, curvature = terms(scores(known, train))
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    trees = Trees.joined(
        [_flat(*each, unit) for each in zip(model["trees"], model["tree_info"], strict=True)]
    )
    return trees, (best + 1) * known.start.shape[1]


def weighted_terms(loss: Loss, rows: Examples) -> Callable[[Floats], tuple[Floats, Floats]]:
    """The rows' slopes and curvatures at linear predictions."""
    target = loss.encode(rows.target)

    def terms(z: Floats) -> tuple[Floats, Floats]:
        slope, curvature = loss.gradient_terms(z, target)
        return rows.weight * slope, rows.weight * curvature

    return terms


def _flat(tree: dict[str, Any], output: int, unit: float) -> Trees:
    """XGBoost numbers a node's two children in a row, and keeps a leaf's value in place of a threshold."""
    left, condition = np.array(tree["left_children"]), np.array(tree["split_conditions"], np.float64)
    is_leaf = left < 0
    return Trees(
        column=np.where(is_leaf, 0, tree["split_indices"]).astype(np.int32),
        threshold=np.where(is_leaf, np.inf, condition).astype(np.float32),
        child=np.where(is_leaf, np.arange(len(left)), left).astype(np.int32),
        value=unit * condition * is_leaf,
        root=np.zeros(1, np.int32),
        output=np.array([output], np.int32),
    )
