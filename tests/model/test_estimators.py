"""The estimators, as scikit-learn and its users drive them."""

# ruff: noqa: N806  (scikit-learn's `X`)

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import netlasso
from netlasso import Invalid, NetworkLassoClassifier, NetworkLassoClustering, NetworkLassoRegressor
from netlasso.spec import Spec

PLACE = {"columns": ["x", "y"]}
# These set `n_clusters`, which rules out a fixed lambda.
SET_N_CLUSTERS = ("check_dont_overwrite_parameters", "check_methods_", "check_fit2d_")


def towns(n_rows=120):
    """Size raises the price in the east, and lowers it in the west."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (n_rows, 3)), columns=["x", "y", "size"])
    return X, (np.sign(X["x"]) * (1 + 2 * X["size"])).to_numpy() + rng.normal(0, 0.1, n_rows)


def regressor(graph=PLACE, **parameters):
    return NetworkLassoRegressor(graph=graph, lambda_=0.1, threads=1, **parameters)


@pytest.mark.filterwarnings("ignore:Choosing lambda_", "ignore:The nearest count", "ignore:invalid value")
@parametrize_with_checks(
    [kind(threads=1) for kind in (NetworkLassoRegressor, NetworkLassoClassifier, NetworkLassoClustering)]
)
def test_scikit_learns_checks_pass(estimator, check):
    name = check.func.__name__
    # Tuning would take most of the time.
    if not isinstance(estimator, NetworkLassoClustering) and not name.startswith(SET_N_CLUSTERS):
        estimator = clone(estimator).set_params(lambda_=1.0)
    check(estimator)


def test_the_parameters_follow_the_spec():
    parameters = inspect.signature(NetworkLassoRegressor).parameters
    assert Spec.model_fields.keys() - parameters.keys() == {
        "node",
        "id_match",
        "target",
        "seed",
        "transform",
        "shards",
    }
    X, y = towns()
    options = {"loss": "huber", "huber_delta": 0.5, "target_transform": "log", "k": 4, "random_state": 7}
    estimator = clone(regressor().set_params(**options))
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    resolved = estimator.fit(X, np.exp(y)).model_.resolved
    assert [resolved[name] for name in ("loss", "huber_delta", "transform", "seed")] == [
        "huber",
        0.5,
        "log",
        7,
    ]
    assert (resolved["graph"]["k"], resolved["features"]) == (4, ["size"])


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas], ids=["pandas", "polars"])
def test_frames_keep_their_types(convert):
    X, y = towns()
    X["kind"] = np.resize(["flat", "house", None], len(X))
    X["zone"] = pd.Categorical(np.resize(["a", "b"], len(X)))
    X["sold"] = pd.date_range("2020-01-01", periods=len(X))
    X.loc[::7, "size"] = y[::5] = np.nan
    table = convert(X.assign(price=y))
    model = netlasso.fit(table, PLACE, target="price", features=list(X)[2:], lambda_=0.1, progress=False)
    estimator = regressor().fit(convert(X), y)
    assert estimator.model_.result.features == model.result.features
    assert estimator.predict(convert(X)) == pytest.approx(model.predict(table)["prediction"].to_numpy())


def test_without_a_graph_the_numbers_place_a_row_and_every_column_is_a_feature():
    X, y = towns()
    X = X.assign(kind=np.resize(["flat", "house"], len(X)), zip=np.resize([10, 20, 30], len(X)))
    resolved = regressor(None, categorical=["zip"]).fit(X, y).model_.resolved
    assert (resolved["graph"]["columns"], resolved["features"]) == (["x", "y", "size"], list(X))


@pytest.mark.parametrize("columns", [[0, 1], ["x0", "x1"], np.arange(2), range(2), (-3, -2)])
def test_an_arrays_columns_go_by_position(columns):
    X, y = towns()
    estimator = regressor({"columns": columns, "k": 10}).fit(X.to_numpy(), y)
    assert estimator.predict(X.to_numpy()) == pytest.approx(regressor().fit(X, y).predict(X))


@pytest.mark.parametrize("name", ["id", "node", "intercept", "target"])
@pytest.mark.parametrize("column", ["x", "size"])
def test_no_name_is_special(name, column):
    X, y = towns()
    X[column] = (X[column] * 5).round().abs()
    renamed = X.rename(columns={column: name}).set_axis(pd.Index(X.index[::-1], name="id"))
    estimator = regressor({"columns": list(renamed)[:2]}).fit(renamed, y)
    assert estimator.predict(renamed) == pytest.approx(regressor().fit(X, y).predict(X))


def test_whole_numbers_are_regressed():
    X, y = towns()
    counts = pd.Series(y.round(), dtype="Int64").mask(X.index < 5)
    assert regressor().fit(X, counts).score(X, y) > 0.7


def test_too_few_labels_to_tune_get_a_fixed_lambda():
    X, y = towns(30)
    y[9:] = np.nan
    with pytest.warns(UserWarning, match="needs 10 labels"):
        assert NetworkLassoRegressor().fit(X, y).model_.result.lambda_ == 1
    with pytest.raises(Invalid, match="needs 10"):
        NetworkLassoRegressor(lambda_="auto").fit(X, y)


@pytest.mark.parametrize("classes", [[True, False], ["yes", "NA", "Yes", "1", "1.0"], range(12, 0, -1)])
def test_classes_keep_their_type_and_order(classes):
    X, blobs = make_blobs(240, centers=[[10 * i, 0] for i in range(len(classes))], random_state=0)
    y = np.array(classes)[blobs]
    estimator = NetworkLassoClassifier(graph={"columns": [0]}, lambda_=1.0, threads=1).fit(X, y)
    assert estimator.classes_.tolist() == sorted(classes)
    np.testing.assert_array_equal(estimator.predict(X), y, strict=True)
    np.testing.assert_array_equal(estimator.classes_[estimator.predict_proba(X).argmax(axis=1)], y)


def test_the_hinge_loss_has_no_probabilities():
    X, y = make_moons(100, noise=0.1, random_state=0)
    estimator = NetworkLassoClassifier(loss="hinge", lambda_=0.1, threads=1).fit(X, y)
    assert estimator.score(X, y) > 0.9
    assert not hasattr(estimator, "predict_proba")


def test_a_row_without_a_place_gets_the_global_model():
    X, y = towns()
    lost = X[:2].assign(x=[0, np.nan], y=[0, np.nan])
    assert np.isnan(regressor().fit(X, y).predict(lost)).tolist() == [False, False]
    with pytest.raises(Invalid, match="Row 1 of X has no place"):
        NetworkLassoClassifier(graph=PLACE, features=[], lambda_=1.0).fit(X, y > 0).predict(lost)


def test_clusters_follow_the_rows():
    X, blobs = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    for parameters in ({"n_clusters": 3}, {"lambda_": 100.0}):
        assert adjusted_rand_score(NetworkLassoClustering(**parameters).fit_predict(X), blobs) == 1
    with pytest.warns(UserWarning, match="clusters"):
        assert len(set(NetworkLassoClustering().fit_predict(X))) == 3


def test_features_are_clustered_along_the_graph():
    X = pl.DataFrame({"day": range(40), "level": np.repeat([0.0, 5.0, 0.0, 5.0], 10)})
    labels = NetworkLassoClustering(graph={"columns": ["day"]}, k=2, n_clusters=4).fit_predict(X)
    assert adjusted_rand_score(labels, X["day"] // 10) == 1


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (NetworkLassoRegressor(loss="logistic"), "loss: 'logistic' does not suit"),
        (NetworkLassoClassifier(loss="squared"), "loss: 'squared' does not suit"),
        (NetworkLassoClustering(penalty="laplacian", lambda_=1.0), "forms no clusters"),
        (regressor({"columns": [3]}), "X has no column 3"),
        (regressor({"columns": ["z"]}), "graph: .*'z'"),
        (regressor(np.eye(120)), "graph: Name the columns"),
        (regressor(penalty="l3"), "penalty: "),
    ],
)
def test_bad_parameters_are_refused(estimator, message):
    X, y = towns()
    with pytest.raises(Invalid, match=message):
        estimator.fit(X, y > 0)


def test_a_pipeline_is_searched_in_parallel_and_pickled():
    X, y = towns()
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), regressor())
    grid = {"lambda_": [0.1, 1000], "penalty": ["l2", "laplacian"], "k": [5]}
    grid = {f"networklassoregressor__{name}": values for name, values in grid.items()}
    # Processes would take seconds to start, and what they add is the pickling.
    with parallel_config(backend="threading"):
        search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_params_["networklassoregressor__lambda_"] == 0.1
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def held_out_score(estimator, table, labels):
    return cross_val_score(estimator, table, labels, cv=[(np.arange(300), np.arange(300, 600))]).item()


@pytest.mark.parametrize("graph", [PLACE, None])
def test_a_default_regressor_beats_plain_baselines(graph):
    X, y = towns(600)
    baselines = [held_out_score(each, X, y) for each in (LinearRegression(), KNeighborsRegressor())]
    assert held_out_score(NetworkLassoRegressor(graph=graph), X, y) > max(baselines)


def test_a_default_classifier_beats_a_plain_baseline():
    X, y = make_moons(600, noise=0.2, random_state=0)
    assert held_out_score(NetworkLassoClassifier(), X, y) > held_out_score(LogisticRegression(), X, y) + 0.05
