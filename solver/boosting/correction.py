"""What is added to a model's linear predictions.

The trees start from a prediction that is shrunk, its local part most. That hedges a poor start.
"""

from typing import NamedTuple

import numpy as np

from solver.arrays import Floats, Singles
from solver.boosting.neighborhood import Neighborhood
from solver.boosting.terrain import Where
from solver.boosting.trees import Trees

_LOCAL_SHARE, _SHARED_SHARE = 0.3, 0.65
_LARGEST = 1e30


class Correction(NamedTuple):
    trees: Trees
    # Of the inputs, which keep their digits in single precision that way.
    center: Floats
    # The mean of the local part, per output.
    level: Floats
    # How much of the whole correction is served.
    share: float = 1.0

    def of(self, inputs: Floats, local: Floats, effects: Floats) -> Floats:
        """For rows whose linear prediction is `local + effects`."""
        added = self.trees.sums(as_singles(inputs, self.center), len(self.level))
        return self.share * (added + shrinkage(local, effects, self.level))

    def of_parts(self, credits: Floats, local: Floats, effects: Floats) -> Floats:
        """The same, but for a constant, where all three are split among the same causes."""
        return self.share * (credits + shrinkage(local, effects, np.zeros(1)))


def inputs_of(labels: Neighborhood, where: Where, values: Floats, effects: Floats) -> Floats:
    return np.hstack([values, effects, labels.describe(where, values, effects)])


def shrinkage(local: Floats, effects: Floats, level: Floats) -> Floats:
    return (_LOCAL_SHARE - 1) * (local - level) + (_SHARED_SHARE - 1) * effects


def as_singles(inputs: Floats, center: Floats) -> Singles:
    """An empty cell counts as the least value."""
    return np.minimum(np.fmax(inputs - center, -_LARGEST), _LARGEST).astype(np.float32)
