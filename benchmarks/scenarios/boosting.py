"""LightGBM, given the same columns as the service."""

import lightgbm
import numpy as np
import polars as pl

from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.instance import Floats

MOST_TREES = 5000
PATIENCE = 100
STOPPING_SHARE = 0.1
# One thread, since more of them stall when cores are shared.
SETTINGS = {"objective": "regression", "learning_rate": 0.05, "num_threads": 1, "verbosity": -1}


def predict(task: Task, labeled: Mask, seed: int) -> Floats:
    """The test rows' predictions. Early stopping sets the number of trees for a fit on all labels."""
    values, truth = task.numbers().cast(pl.Float64).to_numpy(), task.truth
    categories = [task.columns.index(name) for name in task.categories]
    stops = np.random.default_rng(seed).random(len(labeled)) < STOPPING_SHARE

    def dataset(rows: Mask) -> lightgbm.Dataset:
        return lightgbm.Dataset(values[rows], truth[rows], categorical_feature=categories)

    trial = lightgbm.train(
        SETTINGS,
        dataset(labeled & ~stops),
        MOST_TREES,
        valid_sets=[dataset(labeled & stops)],
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
    )
    model = lightgbm.train(SETTINGS, dataset(labeled), trial.best_iteration)
    return np.asarray(model.predict(values[~labeled], num_threads=1))
