"""Labels that are no measurements at all, such as sales for $1 or a code of 999999999."""

import math

import numpy as np

import solver
from netlasso.design.design import Design
from solver.arrays import Floats

_FEW_LABELS, _MOST_WILD = 50, 0.05
# They lie so many times as far from the median as nine in ten do: in logarithms, where labels are positive.
_LOG_FACTOR, _PLAIN_FACTOR, _USUAL_SHARE = 5.0, 30.0, 0.9
# In logarithms they also lie this far from it, and this far beyond the next label.
_LEAST_LOG_DISTANCE, _LEAST_LOG_GAP = math.log(50), math.log(5)
# With more of their own kind among their neighbors, they are a region.
_MOST_ALIKE = 0.3


def tame_range(design: Design, graph: solver.Graph) -> tuple[float, float] | None:
    """From the least to the greatest of the other labels, or None if no label is wild."""
    labels = design.targets[design.labeled_rows, 0]
    if len(labels) < _FEW_LABELS:
        return None
    is_log = np.mean(labels > 0) >= 1 - _MOST_WILD
    scaled = np.log(np.where(labels > 0, labels, np.median(labels))) if is_log else labels
    distance = np.abs(scaled - np.median(scaled))
    usual, ordered = np.quantile(distance, _USUAL_SHARE), np.sort(distance)
    if is_log:
        starts = (ordered[1:] > max(_LOG_FACTOR * usual, _LEAST_LOG_DISTANCE)) & (
            np.diff(ordered) > _LEAST_LOG_GAP
        )
    else:
        starts = (ordered[1:] > _PLAIN_FACTOR * usual) & (ordered[1:] > 5 * ordered[:-1])
    if not usual or not starts.any():
        return None
    is_wild = distance > ordered[starts.argmax()]
    nearest = solver.find_nearest_labels(graph, design.row_nodes[design.labeled_rows].astype(np.int32))
    alike = nearest.sums(is_wild[:, None].astype(float))[is_wild].sum()
    if is_wild.mean() > _MOST_WILD or alike > _MOST_ALIKE * nearest.weights[is_wild].sum():
        return None
    values = design.values[design.labeled_rows]
    for column, cells in zip(design.encoding.columns, values.T, strict=True):
        if _explains(cells[is_wild], cells[~is_wild], is_category=bool(column.categories)):
            return None
    tame = labels[~is_wild & ((labels > 0) | ~is_log)]
    # A label of 0 is wild only beside others that are nearly so.
    return float((tame if labels[is_wild].min() < tame.min() else labels).min()), float(tame.max())


def _explains(wild: Floats, tame: Floats, *, is_category: bool) -> bool:
    """Whether most wild rows have values of a column that the others hardly have, as towers among houses."""
    if is_category:
        is_own = np.isin(
            wild, [each for each in np.unique(wild) if (wild == each).sum() > max((tame == each).sum(), 1)]
        )
    else:
        is_own = (wild > np.nanmax(tame, initial=-np.inf)) | (wild < np.nanmin(tame, initial=np.inf))
    return bool(is_own.mean() > 0.5)
