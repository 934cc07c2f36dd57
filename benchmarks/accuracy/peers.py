"""What else an analyst would try. Each gives the test rows' predictions, and loads its own library."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.accuracy import harmonic
from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.instance import Floats

Peer = Callable[[Task, Mask], Floats]

MOST_TREES, STOPPING_SHARE = 5000, 0.1
_ANGLES = np.radians([22.5, 45, 67.5, 112.5, 135, 157.5])


def lightgbm(task: Task, labeled: Mask) -> Floats:
    values = _values(task)
    if task.coordinates:
        values = np.hstack([values, task.points() @ np.array([np.cos(_ANGLES), np.sin(_ANGLES)])])
    return _boosted(task, values, labeled, "regression")


def gpboost(task: Task, labeled: Mask) -> Floats:
    """Trees and a Gaussian process on the coordinates, fitted together."""
    import gpboost

    values, points, truth = _values(task), task.points(), task.truth
    # Its gradients are divided by the variance of the noise, so the rate must scale with that.
    settings = {"learning_rate": 0.015 * truth[labeled].var(), "metric": "l2", "verbose": -1}
    stops = _stopping_rows(labeled)

    def train(rows: Mask, rounds: int, **options: Any) -> Any:
        process = gpboost.GPModel(
            gp_coords=points[rows], cov_function="exponential", gp_approx="vecchia", num_neighbors=20
        )
        dataset = gpboost.Dataset(values[rows], truth[rows])
        if options:
            process.set_prediction_data(gp_coords_pred=points[stops])
            options["valid_sets"] = [gpboost.Dataset(values[stops], truth[stops], reference=dataset)]
        return gpboost.train(
            settings,
            dataset,
            rounds,
            gp_model=process,
            verbose_eval=False,
            categorical_feature=_categories(task),
            **options,
        )

    rounds = train(labeled & ~stops, MOST_TREES, early_stopping_rounds=20).best_iteration
    found = train(labeled, rounds).predict(values[~labeled], gp_coords_pred=points[~labeled])
    return np.asarray(found["response_mean"])


def diffused_words(task: Task, labeled: Mask) -> Floats:
    """A ridge logistic regression on tf-idf that is spread over the graph."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression

    adjacency, nodes = harmonic.adjacency_of(task)
    root = sparse.diags_array(np.maximum(adjacency.sum(axis=1), 1) ** -0.5)
    hop = sparse.csr_array(root @ adjacency @ root)[nodes][:, nodes]
    spread = words = TfidfTransformer().fit_transform(_values(task)).toarray()
    for _ in range(8):
        spread = 0.2 * words + 0.8 * (hop @ spread)
    return np.asarray(
        LogisticRegression(alpha=0.01).fit(spread[labeled], task.truth[labeled]).predict(spread[~labeled])
    )


def trees_on_means(task: Task, labeled: Mask) -> Floats:
    """LightGBM on the columns, their means over one and two hops, and the degree."""
    adjacency, nodes = harmonic.adjacency_of(task)
    adjacency, values = adjacency[nodes][:, nodes], _values(task)
    degree = adjacency.sum(axis=1)[:, None]
    near = adjacency @ values / np.maximum(degree, 1)
    return _boosted(
        task, np.hstack([values, near, adjacency @ near / np.maximum(degree, 1), degree]), labeled, "binary"
    )


def _boosted(task: Task, values: Floats, labeled: Mask, objective: str) -> Floats:
    """Early stopping sets the number of trees for a fit on all labels."""
    import lightgbm

    settings = {"objective": objective, "learning_rate": 0.05, "verbosity": -1}
    truth, stops = task.truth, _stopping_rows(labeled)

    def dataset(rows: Mask) -> lightgbm.Dataset:
        return lightgbm.Dataset(values[rows], truth[rows], categorical_feature=_categories(task))

    stopping: list[Any] = [lightgbm.early_stopping(100, verbose=False)]
    trial = lightgbm.train(
        settings, dataset(labeled & ~stops), MOST_TREES, [dataset(stops)], callbacks=stopping
    )
    return np.asarray(
        lightgbm.train(settings, dataset(labeled), trial.best_iteration).predict(values[~labeled])
    )


def _values(task: Task) -> Floats:
    return task.numbers().cast(pl.Float64).to_numpy()


def _categories(task: Task) -> list[int]:
    return [task.columns.index(name) for name in task.categories]


def _stopping_rows(labeled: Mask) -> Mask:
    return labeled & (np.random.default_rng(0).random(len(labeled)) < STOPPING_SHARE)
