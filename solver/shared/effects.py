"""Shared effects as tables of values at knots, and their sum for any row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from solver.arrays import Floats, Longs
from solver.errors import ProblemError
from solver.kernels.jit import inline, kernel


class Columns:
    """A row of `values` per labeled row: numbers in any units, or category codes. NaN is missing."""

    def __init__(self, values: ArrayLike, is_category: Sequence[bool] | None = None) -> None:
        self.values: Floats = np.require(values, np.float64, ["C", "W"])
        if self.values.ndim != 2 or np.isinf(self.values).any():
            raise ProblemError("The shared columns must be a matrix of finite numbers or NaN.")
        self.is_category = [False] * self.values.shape[1] if is_category is None else list(is_category)
        if len(self.is_category) != self.values.shape[1]:
            raise ProblemError(f"is_category needs {self.values.shape[1]} entries, one per column.")

    def take(self, rows: Longs) -> Columns:
        return Columns(self.values[rows], self.is_category)


@dataclass(frozen=True, eq=False)
class Axis:
    """Rising `knots`. One more slot, the last, is for a missing value or any other category."""

    knots: Floats
    is_category: bool

    @property
    def n_slots(self) -> int:
        return len(self.knots) + 1


@dataclass(frozen=True, eq=False)
class Effect:
    """`values` has a dimension per axis, then one per output. It is linear between knots and flat beyond."""

    columns: tuple[int, ...]
    axes: tuple[Axis, ...]
    values: Floats


class Grid(NamedTuple):
    """Effects laid out for kernels. Their slots are numbered in one run, effect after effect."""

    knots: Floats
    # A row (column, first knot, end of knots, is a category) per axis.
    axes: Longs
    # A row (first slot, first axis, second axis or -1) per effect.
    effects: Longs
    n_slots: int

    @classmethod
    def of(cls, effects: Sequence[Effect]) -> Grid:
        used = {
            axis: column
            for effect in effects
            for column, axis in zip(effect.columns, effect.axes, strict=True)
        }
        place = {axis: k for k, axis in enumerate(used)}
        ends = np.cumsum([0, *(len(axis.knots) for axis in used)])
        firsts = np.cumsum([0, *(np.prod([axis.n_slots for axis in effect.axes]) for effect in effects)])
        axes = [
            (column, ends[k], ends[k + 1], axis.is_category) for k, (axis, column) in enumerate(used.items())
        ]
        rows = [
            (first, *map(place.get, effect.axes), -1)[:3]
            for first, effect in zip(firsts, effects, strict=False)
        ]
        return cls(
            np.concatenate([np.zeros(0), *(axis.knots for axis in used)]),
            np.array(axes, np.int64).reshape(-1, 4),
            np.array(rows, np.int64).reshape(-1, 3),
            int(firsts[-1]),
        )


@dataclass(frozen=True, eq=False)
class SharedEffects:
    effects: tuple[Effect, ...]
    n_outputs: int

    def offset(self, values: ArrayLike) -> Floats:
        """What the effects add to the linear prediction of each row of `values`."""
        return _add_up(*self._packed, self._checked(values))

    def by_column(self, values: ArrayLike) -> Floats:
        """The `offset` by row, output and column. A pair's columns get half each."""
        return _share_out(*self._packed, self._checked(values))

    def _checked(self, values: ArrayLike) -> Floats:
        rows: Floats = np.require(values, np.float64, ["C", "W"])
        if rows.ndim != 2 or rows.shape[1] <= self._packed[0].axes[:, 0].max(initial=-1):
            raise ProblemError(f"values has shape {rows.shape}; it needs the columns that were fitted.")
        return rows

    def to_plain(self) -> dict[str, Any]:
        effects = [
            {
                "columns": list(effect.columns),
                "axes": [
                    {"knots": axis.knots.tolist(), "is_category": axis.is_category} for axis in effect.axes
                ],
                "values": effect.values.tolist(),
            }
            for effect in self.effects
        ]
        return {"effects": effects, "n_outputs": self.n_outputs}

    @classmethod
    def from_plain(cls, data: dict[str, Any]) -> SharedEffects:
        effects = (
            Effect(
                tuple(effect["columns"]),
                tuple(
                    Axis(np.array(axis["knots"], np.float64), axis["is_category"]) for axis in effect["axes"]
                ),
                np.array(effect["values"], np.float64),
            )
            for effect in data["effects"]
        )
        return cls(tuple(effects), data["n_outputs"])

    @cached_property
    def _packed(self) -> tuple[Grid, Floats]:
        tables = (effect.values.reshape(-1, self.n_outputs) for effect in self.effects)
        return Grid.of(self.effects), np.vstack([np.zeros((0, self.n_outputs)), *tables])


@kernel
def positions(grid: Grid, values: Floats) -> Floats:
    """Each row's place on each axis: its slot, plus the share of the way to the next."""
    places = np.empty((len(values), len(grid.axes)))
    for r in range(len(values)):
        for a in range(len(grid.axes)):
            value, first, end = values[r, grid.axes[a, 0]], grid.axes[a, 1], grid.axes[a, 2]
            low, high = first, end
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if grid.knots[middle] <= value else (low, middle)
            if np.isnan(value) or (grid.axes[a, 3] and grid.knots[low] != value):
                places[r, a] = end - first
            elif value <= grid.knots[low] or high == end:
                places[r, a] = low - first
            else:
                places[r, a] = low - first + (value - grid.knots[low]) / (grid.knots[high] - grid.knots[low])
    return places


@inline
def corners(grid: Grid, places: Floats, row: int, effect: int) -> tuple[int, int, int, float, float]:
    """An effect's slot at or before a row, the steps to the next along each axis, and the shares of those."""
    first, one, other = grid.effects[effect, 0], grid.effects[effect, 1], grid.effects[effect, 2]
    down = places[row, one]
    across = places[row, other] if other >= 0 else 0.0
    width = grid.axes[other, 2] - grid.axes[other, 1] + 1 if other >= 0 else 1
    i, j = int(down), int(across)
    return first + i * width + j, width * (down > i), int(across > j), down - i, across - j


@inline
def _between(table: Floats, corner: tuple[int, int, int, float, float], c: int) -> float:
    slot, down, across, a, b = corner
    near: float = (1 - b) * table[slot, c] + b * table[slot + across, c]
    far: float = (1 - b) * table[slot + down, c] + b * table[slot + down + across, c]
    return (1 - a) * near + a * far


@kernel
def _add_up(grid: Grid, table: Floats, values: Floats) -> Floats:
    places, offset = positions(grid, values), np.zeros((len(values), table.shape[1]))
    for r in range(len(values)):
        for effect in range(len(grid.effects)):
            corner = corners(grid, places, r, effect)
            for c in range(table.shape[1]):
                offset[r, c] += _between(table, corner, c)
    return offset


@kernel
def _share_out(grid: Grid, table: Floats, values: Floats) -> Floats:
    places, parts = positions(grid, values), np.zeros((len(values), table.shape[1], values.shape[1]))
    for r in range(len(values)):
        for effect in range(len(grid.effects)):
            corner, one, other = (
                corners(grid, places, r, effect),
                grid.effects[effect, 1],
                grid.effects[effect, 2],
            )
            for c in range(table.shape[1]):
                half = _between(table, corner, c) / 2
                parts[r, c, grid.axes[one, 0]] += half
                parts[r, c, grid.axes[other if other >= 0 else one, 0]] += half
    return parts
