"""A column's whole average effect: the mean prediction of typical rows, were they all to have one value."""

from typing import NamedTuple

import numpy as np

from netlasso.contents.contents import Contents
from netlasso.design.columns import Column
from netlasso.explanations.explainer import Explainer, Rows
from netlasso.results.scorer import Scorer
from netlasso.results.typical import typical_rows
from solver.arrays import Floats
from solver.shared import Axis
from solver.shared.purifying import slot_shares

# The tails get more, since few rows there span much of the range.
_QUANTILES = np.array([0, 1, 3, 6, 12, 20, 30, 40, 50, 60, 70, 80, 88, 94, 97, 99, 100]) / 100
_MOST_CATEGORIES = 40
# The rows that are scored at each knot: for all curves together, and at least and at most for one.
_ALL_ROWS, _LEAST_ROWS, _MOST_ROWS = 6000, 60, 300


class Curve(NamedTuple):
    knots: Floats
    # A row for each knot and one for an empty cell, with a column per output. Typical rows average 0.
    values: Floats


class Curves:
    def __init__(self, contents: Contents, explainer: Explainer, typical: Rows, n_curves: int) -> None:
        self._design, self._scorer, self._rows = contents.design(), Scorer(contents), typical_rows(contents)
        self._explainer, self._typical = explainer, typical
        count = min(max(_ALL_ROWS // max(n_curves, 1), _LEAST_ROWS), _MOST_ROWS)
        self._few = np.random.default_rng(0).permutation(len(self._rows))[:count]

    def of(self, column: Column) -> Curve:
        design, typical, encoding = self._design, self._typical, self._design.encoding
        places = [at for at, each in enumerate(encoding.columns) if each.name == column.name]
        cells = typical.values[:, places[0]]
        knots = _knots(column, cells)
        few, tried = np.tile(self._few, len(knots) + 1), np.append(knots, np.nan).repeat(len(self._few))
        rows, values = self._rows[few], typical.values[few]
        values[:, places] = tried[:, None]
        smoothed = None if design.smoothed is None else design.smoothed[rows]
        if smoothed is not None and encoding.smoothed and column in encoding.smoothed.columns:
            own = encoding.smoothed.columns.index(column)
            smoothed += encoding.smoothed.part_of(own, tried) - encoding.smoothed.part_of(own, cells[few])
        setting = self._scorer.setting_of(design.row_nodes[rows], smoothed)
        linear = self._explainer.linear(self._scorer.score(typical.parameters[few], values, setting))
        means = linear.reshape(len(knots) + 1, len(self._few), -1).mean(axis=1)
        return Curve(
            knots, means - slot_shares(Axis(knots, bool(column.categories)), cells) @ np.nan_to_num(means)
        )


def _knots(column: Column, cells: Floats) -> Floats:
    if column.categories:
        return np.arange(min(len(column.categories), _MOST_CATEGORIES), dtype=np.float64)
    distinct = np.unique(known := cells[~np.isnan(cells)])
    if len(distinct) > len(_QUANTILES):
        return np.unique(np.quantile(known, _QUANTILES, method="nearest"))
    return distinct if len(distinct) else np.zeros(1)
