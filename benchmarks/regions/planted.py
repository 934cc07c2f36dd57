"""Maps and series whose true regions are known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from solver.arrays import Floats, Longs

FEATURES = ["a", "b"]


class Planted(NamedTuple):
    table: pl.DataFrame
    truth: Longs


def _cells(xy: Floats, count: int, random: np.random.Generator) -> Longs:
    """Around centers that keep their distance, so that no region is a sliver."""
    centers = max(
        (random.random((count, 2)) for _ in range(20)),
        key=lambda each: KDTree(each).query(each, 2)[0][:, 1].min(),
    )
    return np.asarray(KDTree(centers).query(xy)[1])


def _by_rank(values: Floats, count: int) -> Longs:
    return values.argsort().argsort() * count // len(values)


SHAPES: dict[str, Callable[[Floats, int, np.random.Generator], Longs]] = {
    "cells": _cells,
    "strips": lambda xy, count, _: _by_rank(xy[:, 0] + 0.1 * np.sin(6 * xy[:, 1]), count),
    "rings": lambda xy, count, _: _by_rank(np.abs(xy - 0.5).max(axis=1), count),
}


def planted_map(shape: str, n_nodes: int, count: int, noise: float, seed: int) -> Planted:
    """Each region has standard normal coefficients, on two standard normal features and a constant."""
    random = np.random.default_rng([n_nodes, count, seed])
    xy, features = random.random((n_nodes, 2)), random.normal(size=(n_nodes, 2))
    truth = SHAPES[shape](xy, count, random)
    own = random.normal(size=(count, 3))[truth]
    label = (own[:, :2] * features).sum(axis=1) + own[:, 2] + noise * random.normal(size=n_nodes)
    columns = np.column_stack([xy, features, label])
    return Planted(pl.DataFrame(columns, ["x", "y", *FEATURES, "label"], orient="row"), truth)


def planted_series(n_points: int, n_breaks: int, seed: int) -> Planted:
    """Unit noise around levels that jump by 1 to 3. No period is under a fifth of the mean length."""
    random = np.random.default_rng([n_points, n_breaks, seed])
    lengths = 0.25 + random.exponential(size=n_breaks + 1)
    truth = np.searchsorted(lengths.cumsum() / lengths.sum() * n_points, np.arange(n_points), "right")
    levels = (random.uniform(1, 3, n_breaks + 1) * random.choice([-1, 1], n_breaks + 1)).cumsum()
    label = levels[truth] + random.normal(size=n_points)
    return Planted(pl.DataFrame({"time": np.arange(n_points), "label": label}), truth)


def f1_of_breaks(found: Longs, true: Longs, margin: int) -> float:
    if not len(found):
        return 0.0
    hits = np.count_nonzero(KDTree(found[:, None]).query(true[:, None])[0] <= margin)
    return 2 * int(hits) / (len(found) + len(true))
