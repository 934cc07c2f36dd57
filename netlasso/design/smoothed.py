"""The columns whose averages over the graph get effects, as one sparse matrix."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy import sparse

from netlasso.design.columns import UNSEEN, Column, read_columns
from netlasso.tables.table import Table
from solver.arrays import Flags, Floats, Longs

# The weight of a word that one row in fifty has is 1.
_USUAL_RARITY = 4.0


class Scaling(NamedTuple):
    """A cell is held within `low` and `high`, and counts as `(cell - center) * factor`. If empty, as 0."""

    low: float
    high: float
    center: float
    factor: float


class _Entries(NamedTuple):
    rows: Longs
    places: Longs
    values: Floats


class SmoothedColumns(BaseModel):
    """Each category of a column has a place in the matrix, and any other column one place."""

    model_config = ConfigDict(frozen=True)

    columns: list[Column]
    # None for a column of categories.
    scalings: list[Scaling | None]
    # What the fit adds: a row of slopes for each place, and a constant, each with a value per output.
    slopes: list[list[float]] = []
    level: list[float] = []

    @classmethod
    def learn(
        cls, columns: Iterable[tuple[Column, Floats]], is_labeled: Flags
    ) -> tuple[Self, sparse.csr_array]:
        """From each column's cells in all rows, labeled or not. Only one is dense at a time."""
        found, blocks, n_rows = cls(columns=[], scalings=[]), [], 0
        for column, cells in columns:
            scaling, n_rows = None if column.is_one_hot else _scaling(cells, is_labeled), len(cells)
            found.columns.append(column)
            found.scalings.append(scaling)
            blocks.append(_entries(column, scaling, cells))
        rows, places, values = map(np.concatenate, zip(*found._placed(blocks), strict=True))
        return found, sparse.csr_array((values, (rows, places)), shape=(n_rows, found.width))

    @property
    def width(self) -> int:
        return sum(map(_width, self.columns))

    def fitted(self, slopes: Floats, level: Floats) -> Self:
        return type(self)(
            columns=self.columns, scalings=self.scalings, slopes=slopes.tolist(), level=level.tolist()
        )

    def read(self, table: Table, columns: Sequence[Column], values: Floats) -> Iterator[Floats]:
        """New rows' cells, a column at a time. `columns` have been read already, as `values`."""
        known = dict(zip(columns, values.T, strict=True))
        for column in self.columns:
            yield known[column] if column in known else read_columns(table, [column], is_new=True)[:, 0]

    def part_of(self, place: int, cells: Floats) -> Floats:
        """What these cells of one column add to their own rows."""
        added = np.zeros((len(cells), len(self.level)))
        rows, places, entries = _entries(self.columns[place], self.scalings[place], cells)
        added[rows] = entries[:, None] * self._slopes[self._firsts[place] + places]
        return added

    def own_part(self, n_rows: int, columns: Iterable[Floats]) -> tuple[Floats, Flags, Flags]:
        """What new rows' own cells add, and whether any is outside its range, and whether any is unseen."""
        added = np.tile(self.level, (n_rows, 1))
        is_outside, is_unseen = np.zeros((2, n_rows), np.bool_)
        for place, (cells, scaling) in enumerate(zip(columns, self.scalings, strict=True)):
            added += self.part_of(place, cells)
            if scaling is None:
                is_unseen |= cells == UNSEEN
            else:
                is_outside |= (cells < scaling.low) | (cells > scaling.high)
        return added, is_outside, is_unseen

    @cached_property
    def _slopes(self) -> Floats:
        return np.array(self.slopes)

    @cached_property
    def _firsts(self) -> Longs:
        return np.cumsum([0, *map(_width, self.columns)])

    def _placed(self, blocks: Sequence[_Entries]) -> Iterator[_Entries]:
        first = 0
        for column, block in zip(self.columns, blocks, strict=True):
            yield block._replace(places=first + block.places)
            first += _width(column)


def _width(column: Column) -> int:
    return len(column.categories) if column.is_one_hot else 1


def _scaling(cells: Floats, is_labeled: Flags) -> Scaling:
    """A column that is mostly 0 stays so, and weighs more the rarer it is, as words do in tf-idf."""
    is_known = ~np.isnan(cells)
    known, ends = cells[is_known], cells[is_known & is_labeled]
    if is_sparse := 0 < np.count_nonzero(known) <= len(known) / 2:
        # A word that no labeled row has still reaches labels through the graph.
        ends = np.append(ends, [0.0, np.median(known[known != 0])])
    if not len(ends) or np.ptp(ends) <= 1e-15 * np.abs(ends).max():
        only = float(ends[0]) if len(ends) else 0.0
        return Scaling(only, only, 0.0, 0.0)
    low, high = float(ends.min()), float(ends.max())
    known = known.clip(low, high)
    if not is_sparse:
        return Scaling(
            low, high, float(known.mean()), float(1 / ((high - low) * np.std(known / (high - low))))
        )
    rarity, size = -np.log(np.mean(known != 0)), np.abs(known[known != 0]).mean()
    return Scaling(low, high, 0.0, float(rarity / _USUAL_RARITY / size))


def _entries(column: Column, scaling: Scaling | None, cells: Floats) -> _Entries:
    if scaling is None:
        rows = np.flatnonzero(cells < len(column.categories))
        return _Entries(rows, cells[rows].astype(np.int64), np.ones(len(rows)))
    values = (cells.clip(scaling.low, scaling.high) - scaling.center) * scaling.factor
    rows = np.flatnonzero(np.abs(values) > 0)
    return _Entries(rows, np.zeros(len(rows), np.int64), values[rows])
