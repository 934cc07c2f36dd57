"""Which rows a job is given, and which it is tested on."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

from benchmarks.accuracy.tasks import Mask, Task

TEST_PERCENT = 20
CELLS = 50
COPIES = 3
MOST_COPIED_ROWS = 6000


@dataclass(frozen=True)
class Split:
    """The rows that are not `labeled` are the test rows. If `upload` has them, it lacks their prices."""

    labeled: Mask
    upload: pl.DataFrame
    uploads_test_rows: bool = False


def _all_but_last_groups(ranks: NDArray[np.integer]) -> Mask:
    """Leaves out whole groups, from the highest rank down, as near to the test share as they come."""
    groups, sizes = np.unique(ranks, return_counts=True)
    left_out = 1 - sizes.cumsum()[:-1] / len(ranks)
    return np.asarray(ranks <= groups[np.abs(left_out - TEST_PERCENT / 100).argmin()])


def random_rows(task: Task, seed: int) -> Split:
    labeled = task.split(100 - TEST_PERCENT, seed, 0)
    return Split(labeled, task.table.filter(labeled))


def later_sales(task: Task, seed: int) -> Split:
    [date] = task.dates
    labeled = _all_but_last_groups(task.numbers()[date].to_numpy())
    return Split(labeled, task.table.filter(labeled))


def neighborhoods(task: Task, seed: int) -> Split:
    rng = np.random.default_rng(seed)
    _, cells = kmeans2(task.points(), CELLS, minit="++", rng=rng)
    labeled = _all_but_last_groups(rng.permutation(CELLS)[cells])
    return Split(labeled, task.hiding(labeled), uploads_test_rows=True)


def repeated_rows(task: Task, seed: int) -> Split:
    rng, once = np.random.default_rng(seed), random_rows(task, seed)
    copied = rng.permutation(len(once.upload))[:MOST_COPIED_ROWS]
    return Split(once.labeled, once.upload[rng.permutation(copied.repeat(COPIES))])
