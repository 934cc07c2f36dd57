"""Where a baseline predicts better than the model, the mix of them that predicts best."""

from collections.abc import Callable
from typing import NamedTuple

from solver.arrays import Floats

_STEPS = 10


class Blend(NamedTuple):
    """The baselines' shares of a prediction. The model has the rest."""

    global_model: float = 0.0
    neighbor_mean: float = 0.0

    def of(self, model: Floats, global_model: Floats | float, neighbor_mean: Floats | float) -> Floats:
        return (1 - sum(self)) * model + self.global_model * global_model + self.neighbor_mean * neighbor_mean


def best_blend(
    model: Floats, global_model: Floats, neighbor_mean: Floats, score: Callable[[Floats], float]
) -> Blend:
    if score(model) <= min(score(global_model), score(neighbor_mean)):
        return Blend()
    blends = (Blend(a / _STEPS, b / _STEPS) for a in range(_STEPS + 1) for b in range(_STEPS + 1 - a))
    return min(blends, key=lambda blend: score(blend.of(model, global_model, neighbor_mean)))
