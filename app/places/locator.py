"""Finds the neighbors of new rows just as those of a job's nodes were found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

import solver
from app.places.schemas import Recipe
from netlasso.design.encoding import mean_and_spread
from solver.arrays import Floats

_INDEX = "index."


class Axes(NamedTuple):
    """A value is measured as `(value - center) / unit`, where `fill` stands in for an empty cell."""

    fill: Floats
    center: Floats
    unit: Floats

    @classmethod
    def learn(cls, points: Floats, standardize: bool) -> Self:
        mean, spread = np.hstack([mean_and_spread(column) for column in points.T])
        return cls(mean, mean * standardize, np.where(standardize & (spread > 0), spread, 1.0))

    def measure(self, points: Floats) -> Floats:
        """A row with no value at all stays NaN."""
        if np.count_nonzero(empty := np.isnan(points)):
            points = np.where(empty & ~empty.all(axis=1, keepdims=True), self.fill, points)
        # A new row can lie so many spreads away that its distance would overflow.
        return np.minimum(np.maximum((points - self.center) / self.unit, -1e120), 1e120)


@dataclass(frozen=True)
class Locator:
    axes: Axes
    index: solver.NeighborIndex
    k: int
    scale: float

    @property
    def is_quick(self) -> bool:
        """Whether a few searches take under a millisecond."""
        return self.index.n_dimensions <= 4

    def around(self, points: Floats) -> tuple[NDArray[np.int32], Floats]:
        """A row of nodes and one of weights for each point. Those of a point that is nowhere weigh 0."""
        nodes, distances = self.index.query(self.axes.measure(points), self.k)
        return nodes, solver.closeness(distances, self.scale)

    def to_frames(self) -> dict[str, pl.DataFrame]:
        arrays = {_INDEX + name: array for name, array in self.index.to_arrays().items()}
        return {
            "axes": pl.DataFrame(self.axes._asdict()),
            "scale": pl.DataFrame({"value": [self.scale]}),
            **{name: pl.DataFrame({"value": array}) for name, array in arrays.items()},
        }

    @classmethod
    def from_frames(cls, frames: Mapping[str, pl.DataFrame], recipe: Recipe) -> Self:
        arrays = {
            name.removeprefix(_INDEX): frame.to_series().to_numpy()
            for name, frame in frames.items()
            if name.startswith(_INDEX)
        }
        axes = Axes(*(column.to_numpy() for column in frames["axes"]))
        return cls(
            axes, solver.NeighborIndex.from_arrays(arrays, recipe.metric), recipe.k, frames["scale"].item()
        )

    def estimated_size(self) -> float:
        return self.index.nbytes
