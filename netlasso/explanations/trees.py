"""The trees' correction, shared out among the columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

import solver
from netlasso.explanations.terms import TINY
from netlasso.results.scorer import Workings
from solver.arrays import Floats
from solver.boosting.correction import as_singles


@dataclass(frozen=True)
class TreeShares:
    """Trees see a row's columns, the sum of its shared effects, and its neighborhood, which is location."""

    correction: solver.Correction
    # The place of each of the encoding's columns among all.
    places: list[int]
    # For each output, the typical sum of shared effects, and how the credit for that sum rises with it.
    mean_effects: Floats
    gain: Floats

    @classmethod
    def of(cls, correction: solver.Correction, places: list[int], typical: Workings) -> Self:
        assert typical.tree_inputs is not None
        trees = correction.trees.averaged(as_singles(typical.tree_inputs, correction.center))
        correction, mean = correction._replace(trees=trees), typical.effects.mean(axis=0)
        credit, apart = _credits(correction, typical)[1], typical.effects - mean
        return cls(correction, places, mean, (credit * apart).sum(axis=0) / ((apart**2).sum(axis=0) + TINY))

    def parts(self, workings: Workings, slopes: Floats, effects: Floats) -> Floats:
        """`effects` must be counted from the typical ones."""
        of_columns, of_sum = _credits(self.correction, workings)
        # A column gets its own part of what is proportional to the sum. The rest goes by size.
        apart, sizes = workings.effects - self.mean_effects, np.abs(effects)
        size = sizes.sum(axis=2) + np.abs(apart - effects.sum(axis=2)) + TINY
        rest = of_sum - self.gain * apart
        credits = self.gain[:, None] * effects + rest[:, :, None] * (sizes / size[:, :, None])
        for own, place in enumerate(self.places):
            credits[:, :, place] += of_columns[:, :, own]
        return self.correction.of_parts(credits, slopes, effects)


def _credits(correction: solver.Correction, workings: Workings) -> tuple[Floats, Floats]:
    """Those of each of the encoding's columns, and those of the sums of shared effects."""
    assert workings.tree_inputs is not None
    n_columns, n_outputs = workings.values.shape[1], len(correction.level)
    credits = correction.trees.credits(as_singles(workings.tree_inputs, correction.center), n_outputs)
    return credits[:, :, :n_columns], credits[:, :, n_columns : n_columns + n_outputs].sum(axis=2)
