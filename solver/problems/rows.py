"""The labeled rows, how a row is scored, and the part of a problem that a loss sees."""

from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from solver import checks
from solver.arrays import Floats
from solver.errors import ProblemError


class Rows:
    """The labeled rows. A node may have none, one or many.

    `target` is `(m,)`, or `(m, k)` for a vector per node. `features` is `(m, f)` with no constant
    column: every node gets an intercept. `offset` is added to each row's linear predictions, and `weight`
    multiplies its loss.
    """

    def __init__(
        self,
        node: ArrayLike,
        target: ArrayLike,
        features: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        weight: ArrayLike | None = None,
    ):
        self.node = checks.node_indices("node", node)
        if not len(self.node):
            raise ProblemError("No row is labeled; at least one label is needed.")
        self.target = self._columns("target", target)
        self.features = (
            None if features is None or not np.size(features) else self._columns("features", features)
        )
        self.offset = None if offset is None else self._columns("offset", offset)
        n_rows = len(self.node)
        self.weight = np.ones(n_rows) if weight is None else checks.weights("weight", weight, n_rows)
        if not self.weight.all():
            raise ProblemError(f"weight[{self.weight.argmin()}] is 0; leave that row out.")
        if self.features is not None and self.target.shape[1] > 1:
            raise ProblemError(
                "Several target columns cannot be combined with features; fit one target at a time."
            )

    @property
    def n_features(self) -> int:
        return 0 if self.features is None else self.features.shape[1]

    @cached_property
    def relative_weight(self) -> Floats:
        """With a mean of 1."""
        return self.weight / self.weight.mean()

    @cached_property
    def net_target(self) -> Floats:
        """What is left for the nodes to fit, under a loss of the residual."""
        return self.target if self.offset is None else self.target - self.offset

    def _columns(self, name: str, values: ArrayLike) -> Floats:
        numbers = checks.finite(name, values, len(self.node))
        if numbers.ndim > 2 or not numbers.size:
            raise ProblemError(f"{name} has shape {numbers.shape}; it needs one row of columns per label.")
        return numbers.reshape(len(numbers), -1)


class NodeProblem(Protocol):
    """A `Problem` without its graph, penalty and loss."""

    @property
    def rows(self) -> Rows: ...

    @property
    def loss_weight(self) -> float: ...

    @property
    def ridge(self) -> float: ...

    @property
    def l1(self) -> float: ...

    @property
    def group(self) -> float: ...

    @property
    def bounds(self) -> tuple[float, float] | None: ...

    @property
    def has_kinks(self) -> bool: ...

    @property
    def origin(self) -> Floats: ...


def linear_predictions(x: Floats, features: Floats, offset: Floats | None = None) -> Floats:
    """`slopes . features + intercept + offset`, with a row per row of `x` and a column per output.

    A row of `x` has slopes and an intercept for each output in turn. `features` may have no columns.
    """
    block = features.shape[1] + 1
    if len(x) != len(features) or x.shape[1] % block:
        raise ProblemError(f"Parameters of shape {x.shape} do not fit features of shape {features.shape}.")
    blocks = x.reshape(len(x), x.shape[1] // block, block)
    z: Floats = np.einsum("rcf,rf->rc", blocks[:, :, :-1], features) + blocks[:, :, -1]
    return z if offset is None else z + offset
