"""The trees that correct a fit."""

import io

import numpy as np
import polars as pl
import pytest
import xgboost

import netlasso
import solver
from netlasso.contents import archive
from netlasso.contents.parts import of_array
from solver.boosting import growing
from solver.boosting.neighborhood import neighborhood

MAP = {"x": "x", "y": "y"}
SPEC = {"target": "t", "shared": ["u", "v", "kind"], "interactions": False}
GIVEN = SPEC | {"lambda_": 1.0, "penalty": "laplacian"}


def town(n, seed=0):
    """A product of three signs, which no sum of curves and local intercepts can follow."""
    random = np.random.default_rng(seed)
    x, y, u, v = random.uniform(-1, 1, (4, n))
    level = 2.0 * (u > 0) * (v > 0) * (x > 0) + y + u
    kind = random.choice(["flat", "house"], n)
    return pl.DataFrame({"x": x, "y": y, "u": u, "v": v, "kind": kind, "t": level + random.normal(0, 0.2, n)})


@pytest.fixture(scope="module")
def model():
    return netlasso.fit(town(900), MAP, **SPEC)


def test_the_score_and_the_interval_describe_the_corrected_prediction(model):
    new, validation = town(2000, seed=1), model.result.validation
    found = model.predict(new)
    error, uncorrected = (
        ((new["t"] - found["prediction"] + less) ** 2).mean() for less in (0, found["correction"])
    )
    assert model.resolved["boost"] is True
    assert error < 0.6 * uncorrected
    assert (validation.score, validation.baselines.uncorrected) == pytest.approx(
        (error, uncorrected), rel=0.3
    )
    assert 0.87 < new["t"].is_between(found["interval.lower"], found["interval.upper"]).mean() < 0.96


def test_resolved_gives_the_same_trees_and_without_them_the_rest(model):
    new, resolved = town(50, seed=1), model.resolved
    found, again = model.predict(new), netlasso.fit(town(900), **resolved).predict(new)
    alone = netlasso.fit(town(900), **resolved | {"boost": False})
    np.testing.assert_allclose(again["prediction"], found["prediction"], rtol=1e-9)
    np.testing.assert_allclose(
        alone.predict(new)["prediction"], found["prediction"] - found["correction"], atol=1e-9
    )
    assert "correction" not in alone.rows().columns
    assert alone.clusters().equals(model.clusters())


def test_a_known_row_is_scored_as_in_rows_also_by_a_saved_model():
    sales = town(300).with_row_index("id")
    model, file = netlasso.fit(sales, MAP, boost=True, **GIVEN), io.BytesIO()
    model.save(file)
    found = netlasso.load(file.getvalue()).predict(sales)
    for name in ("prediction", "correction"):
        np.testing.assert_allclose(found[name], model.rows()[name], rtol=1e-12)
    one = model.predict_one(sales.drop("id").row(7, named=True), node=7)
    assert one["prediction"] == pytest.approx(found["prediction"][7])


def test_shuffled_labels_leave_the_trees_nothing_to_find():
    sales = town(600).with_columns(pl.col("t").shuffle(0))
    forced = netlasso.fit(sales, MAP, boost=True, **SPEC)
    assert forced.result.validation.score > 0.97 * sales["t"].var()


@pytest.mark.parametrize("metric", ["euclidean", None])
def test_a_nodes_own_labels_never_reach_its_inputs(metric):
    random, node = np.random.default_rng(0), np.arange(200) % 100
    places, values, labels = random.random((100, 2)), random.random((200, 2)), random.normal(size=(200, 1))
    graph = solver.Neighbors.of(solver.NeighborIndex(places), 5).graph()
    terrain = solver.Terrain(graph, node, values, np.arange(200), [0, 1], places, metric)

    def inputs(labels):
        around = neighborhood(terrain, solver.Squared(), np.arange(200), labels, np.zeros((200, 1)))
        return around.describe(terrain.at(node), values, np.zeros((200, 1)))

    # Swapping two labels leaves their mean, the only thing that all rows share, as it was.
    far = int(np.hypot(*(places - places[0]).T).argmax())
    swapped = labels.copy()
    swapped[[0, far]] = labels[[far, 0]]
    is_changed = ~np.isclose(inputs(labels), inputs(swapped), atol=1e-9).all(axis=1)
    assert is_changed.sum() > 10
    assert not is_changed[[0, 100, far]].any()


@pytest.mark.parametrize(
    ("loss", "label"),
    [
        pytest.param({"loss": "absolute"}, pl.col("t"), marks=pytest.mark.thorough),
        pytest.param({"loss": "huber", "huber_delta": 0.5}, pl.col("t"), marks=pytest.mark.thorough),
        ({"loss": "quantile", "quantile": 0.8}, pl.col("t")),
        ({"loss": "poisson"}, pl.col("t").exp().round()),
        ({"loss": "hinge"}, pl.col("u") * pl.col("v") > 0),
        ({"loss": "logistic"}, (pl.col("u") * pl.col("v") * 4).round().clip(-1, 1)),
    ],
    ids=["absolute", "huber", "quantile", "poisson", "hinge", "classes"],
)
def test_every_loss_gains(loss, label):
    sales, new = (town(500, seed).with_columns(t=label) for seed in (0, 1))
    errors = []
    for boost in (False, True):
        found = netlasso.fit(sales, MAP, boost=boost, tolerance=1e-3, **GIVEN | loss).predict(new)[
            "prediction"
        ]
        miss = new["t"].cast(float) - found.cast(float)
        tilt = 2 * loss.get("quantile", 0.5) - 1
        errors.append((miss.abs() + tilt * miss).mean())
    assert errors[1] < 0.85 * errors[0]


def test_the_guards_hold(model):
    rows = town(3, seed=1).with_columns(u=pl.Series([1e300, 0.5, 0.5]), x=pl.Series([0.5, 500.0, 0.5]))
    found = model.predict(rows.with_columns(kind=pl.Series(["flat", "flat", "tent"])))
    assert found["warnings"].to_list() == [["outside_range"], ["far_from_data"], ["unseen_category"]]
    assert found["prediction"].abs().max() < 15
    assert found["correction"][1] == 0


def test_the_flat_trees_predict_as_xgboost_does(monkeypatch):
    boosters, random = [], np.random.default_rng(0)
    save = xgboost.Booster.save_raw
    monkeypatch.setattr(
        xgboost.Booster, "save_raw", lambda self, kind: boosters.append(self) or save(self, kind)
    )
    inputs = random.integers(9, size=(400, 4)).astype(np.float32)
    target = 1e40 * np.sin(inputs[:, :2] * inputs[:, 2:]).astype(float)
    rows = growing.Examples(inputs, np.zeros((400, 2)), target, np.ones((400, 1)))
    trees, _ = growing.grow(
        solver.Squared(), rows, rows, seed=0, threads=1, should_stop=lambda: random.random() < 0.02
    )
    theirs = boosters[0].inplace_predict(inputs, predict_type="margin")
    np.testing.assert_allclose(trees.sums(inputs, 2) / np.abs(rows.target).mean(), theirs, atol=1e-5)


def test_a_file_whose_trees_lead_nowhere_is_refused(model):
    child = model.contents.parts["trees/child"]()["value"].to_numpy() + 1
    damaged = type(model.contents)(
        model.contents.manifest, {**model.contents.parts, "trees/child": of_array(child)}
    )
    with pytest.raises(netlasso.Invalid, match="a tree does not fit"):
        netlasso.load(b"".join(archive.write(damaged)))


@pytest.mark.parametrize(
    ("n", "spec", "words"), [(300, {"lambda_": "path"}, "one number"), (30, {}, "need 50 labeled")]
)
def test_what_trees_cannot_do_is_refused(n, spec, words):
    with pytest.raises(netlasso.Invalid, match=words):
        netlasso.fit(town(n), MAP, boost=True, **SPEC | spec)


def test_early_rows_without_a_place_stop_no_tree():
    sales = town(400).with_row_index("day").with_columns(x=pl.when(pl.col("day") >= 90).then("x"))
    model = netlasso.fit(sales, MAP, boost=True, holdout={"time": "day"}, **GIVEN)
    assert model.rows()["correction"].std() > 0.1
