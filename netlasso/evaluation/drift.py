"""How far the columns of new rows lie from those of the fitted ones."""

import math
from collections.abc import Collection

import numpy as np

from netlasso.contents.contents import Contents
from netlasso.design.columns import MAX_CATEGORIES, UNSEEN, Column
from netlasso.design.encoding import is_constant
from netlasso.evaluation.schemas import Drift
from netlasso.report import finite
from netlasso.scoring.queries import Queries
from solver.arrays import Flags, Floats

# A large sample proves any small difference, which is no news.
_LEAST_DISTANCE = 0.1
# The chance that any column is flagged, where none has moved.
_FALSE_ALARMS = 0.01


def drift(contents: Contents, queries: Queries, rows: Flags, ignored: Collection[str]) -> list[Drift]:
    if not rows.any():
        return []
    design, graph, fitted = contents.design(), contents.graph, contents.design().labeled_rows
    cells = {
        column.name: (column, design.values[fitted, at], queries.values[rows, at])
        for at, column in enumerate(design.encoding.columns)
    }
    for axis in range(graph.n_axes):
        column, new = design.encoding.place_columns[graph.column_of_axis(axis)], queries.places[rows, axis]
        # Known nodes may come without their places.
        if column.kind == "number" and not np.isnan(new).all():
            cells.setdefault(column.name, (column, contents.places()[design.row_nodes[fitted], axis], new))
    found = [_of(*each, _FALSE_ALARMS / len(cells)) for name, each in cells.items() if name not in ignored]
    return sorted(found, key=lambda each: (not each.drifted, -each.distance))


def _of(column: Column, old: Floats, new: Floats, chance: float) -> Drift:
    sparseness = 1 / len(old) + 1 / len(new)
    # By the inequalities of Dvoretzky, Kiefer and Wolfowitz for numbers, and of McDiarmid for categories.
    by_chance = math.sqrt(math.log(2 / chance) / 2 * sparseness)
    shift = unseen = outside = None
    if column.categories:
        before, after = _shares(column, old), _shares(column, new)
        distance, unseen = np.abs(after - before).sum() / 2, float(np.mean(new == UNSEEN))
        pooled = np.average([before, after], axis=0, weights=[len(old), len(new)])
        by_chance += np.sqrt(pooled * (1 - pooled) * sparseness / (2 * math.pi)).sum()
    else:
        distance, known, filled = _largest_gap(old, new), old[~np.isnan(old)], new[~np.isnan(new)]
        if len(known):
            outside = float(np.mean((new < known.min()) | (new > known.max())))
        if len(known) and len(filled) and not is_constant(known):
            with np.errstate(all="ignore"):
                shift = finite(float((filled.mean() - known.mean()) / known.std()))
    threshold = max(_LEAST_DISTANCE, by_chance)
    return Drift(
        column=column.name,
        drifted=bool(distance > threshold),
        distance=distance,
        threshold=min(threshold, 1.0),
        shift=shift,
        unseen=unseen,
        outside_range=outside,
        missing=float(np.isnan(new).mean()),
    )


def _shares(column: Column, cells: Floats) -> Floats:
    """Of each category, of unseen ones and of empty cells. With too many categories, the last two are one."""
    empty = UNSEEN + (len(column.categories) < MAX_CATEGORIES)
    counts = np.bincount(np.nan_to_num(cells, nan=empty).astype(np.intp), minlength=MAX_CATEGORIES + 2)
    return np.asarray(counts / len(cells))


def _largest_gap(old: Floats, new: Floats) -> float:
    """Kolmogorov and Smirnov's distance, with empty cells above all numbers."""
    old, new = np.sort(old), np.sort(new)
    points = np.concatenate([old, new])
    before, after = (each.searchsorted(points, "right") / len(each) for each in (old, new))
    return float(np.abs(after - before).max())
