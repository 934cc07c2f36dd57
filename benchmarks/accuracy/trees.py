"""scikit-learn's tree ensembles, given the same columns as the service."""

import time

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.instance import Floats

LEARNING_RATES = (0.05, 0.1)
LEAF_COUNTS = (15, 31, 63)
COLUMNS_PER_SPLIT = {"all columns": 1.0, "a third of the columns": 1 / 3}


def _boosting(task: Task) -> HistGradientBoostingRegressor:
    is_category = np.isin(task.columns, task.categories)
    return HistGradientBoostingRegressor(
        max_iter=600, early_stopping=False, categorical_features=is_category, random_state=0
    )


def _fit_and_predict(model: BaseEstimator, known: Floats, labels: Floats, wanted: Floats) -> Floats:
    return np.asarray(model.fit(known, labels).predict(wanted))


def predict(task: Task, labeled: Mask) -> dict[str, Floats]:
    """The test rows' predictions by each model."""
    coded = task.numbers()
    one_hot = coded.to_dummies(task.categories) if task.categories else coded
    models = {
        f"forest, {name}": (RandomForestRegressor(max_features=share, random_state=0), one_hot.to_numpy())
        for name, share in COLUMNS_PER_SPLIT.items()
    } | {
        f"boosting, rate {rate}": (_boosting(task).set_params(learning_rate=rate), coded.to_numpy())
        for rate in LEARNING_RATES
    }
    # A process for each model, since boosting's own threads stall when cores are shared.
    predictions = Parallel(n_jobs=-1)(
        delayed(_fit_and_predict)(model, values[labeled], task.truth[labeled], values[~labeled])
        for model, values in models.values()
    )
    return dict(zip(models, predictions, strict=True))


def time_search(task: Task, labeled: Mask) -> float:
    """Seconds to choose the boosted model among six settings by five folds, and to fit the choice."""
    grid = {"learning_rate": LEARNING_RATES, "max_leaf_nodes": LEAF_COUNTS}
    search = GridSearchCV(_boosting(task), grid, cv=KFold(5, shuffle=True, random_state=0), n_jobs=-1)
    values, truth = task.numbers().to_numpy()[labeled], task.truth[labeled]
    start = time.perf_counter()
    search.fit(values, truth)
    return time.perf_counter() - start
