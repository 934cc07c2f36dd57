"""A problem as plain arrays, in a form that every solver's environment can read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.integer]

HUBER_DELTA = 1.0
QUANTILE = 0.8
# The loss `multinomial` is `logistic` with this many classes.
N_CLASSES = 3


@dataclass(frozen=True, eq=False)
class Instance:
    """The objective of docs/methods/mathematics.md. Each edge is listed once, and none is a loop.

    `labels` and `features` have a row for each entry of `node`. Without features, the latter has no column.
    Classes are numbered from 0.
    """

    n_nodes: int
    source: Indices
    target: Indices
    weight: Floats
    node: Indices
    labels: Floats
    features: Floats
    lam: float
    ridge: float = 0.0
    loss: str = "squared"
    loss_weight: float = 1.0

    @property
    def n_edges(self) -> int:
        return len(self.source)

    @property
    def n_features(self) -> int:
        return int(self.features.shape[1])

    @property
    def n_outputs(self) -> int:
        """A node has slopes and an intercept for each output, one output after the other."""
        return N_CLASSES if self.loss == "multinomial" else int(self.labels.shape[1])

    @property
    def n_parameters(self) -> int:
        return self.n_outputs * (self.n_features + 1)

    @property
    def intercept_ridge(self) -> float:
        return 1e-6 if self.loss in ("logistic", "multinomial", "poisson") else 0.0

    @property
    def halved_capacity(self) -> Floats:
        """The edge weights of the same problem for solvers whose loss is half the squared error."""
        return self.weight * (self.lam / (2 * self.loss_weight))

    def labels_by_node(self) -> Floats:
        """For problems with at most one row per node; zero where there is none."""
        labels = np.zeros((self.n_nodes, self.n_parameters))
        labels[self.node] = self.labels
        return labels

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Instance":
        with np.load(path) as arrays:
            return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})
