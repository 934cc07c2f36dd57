"""The terms of a linear prediction, each as an array by row, output and column."""

from dataclasses import dataclass
from typing import Self

import numpy as np

import solver
from netlasso.design.encoding import Encoding
from solver.arrays import Floats, Longs
from solver.shared.purifying import purified

# Stands in for 0 under a logarithm.
TINY = 1e-300


def column_names(encoding: Encoding) -> list[str]:
    return list(dict.fromkeys(column.name for column in encoding.all_columns))


@dataclass(frozen=True)
class Terms:
    """Of the nodes' models, or of the global one."""

    encoding: Encoding
    n_columns: int
    effects: solver.SharedEffects | None
    mean_features: Floats
    # Where the features of each column start.
    starts: Longs

    @classmethod
    def of(cls, encoding: Encoding, n_columns: int, typical: Floats) -> Self:
        """`typical` has the values of the rows that others are compared with."""
        effects = encoding.effects and purified(encoding.effects, encoding.shared_values(typical))
        starts = np.cumsum([0, *(len(column.features) for column in encoding.feature_columns)])[:-1]
        return cls(encoding, n_columns, effects, encoding.encode_features(typical).mean(axis=0), starts)

    def slopes(self, parameters: Floats, values: Floats) -> Floats:
        """What a node's slopes make of typical features is left to its location."""
        encoding, parts = self.encoding, self._zeros(values)
        if encoding.n_slopes:
            slopes = parameters.reshape(len(parameters), encoding.n_outputs, encoding.n_slopes + 1)[:, :, :-1]
            products = slopes * (encoding.encode_features(values) - self.mean_features)[:, None]
            parts[:, :, : len(self.starts)] = np.add.reduceat(products, self.starts, axis=2)
        return parts

    def shared(self, values: Floats) -> Floats:
        parts = self._zeros(values)
        if self.effects is not None:
            parts[:, :, self.encoding.shared] = self.effects.by_column(self.encoding.shared_values(values))
        return parts

    def _zeros(self, values: Floats) -> Floats:
        return np.zeros((len(values), self.encoding.n_outputs, self.n_columns))


def log_exposures(encoding: Encoding, values: Floats) -> Floats:
    return np.log(np.maximum(encoding.exposures(values), TINY))
