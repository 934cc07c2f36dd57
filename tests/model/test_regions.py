"""Regions on maps and periods on chains, beside planted truth and statsmodels."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn.metrics import adjusted_rand_score

import netlasso
import solver
from benchmarks.regions.planted import FEATURES, planted_map, planted_series

XY = {"x": "x", "y": "y"}


def fit(table, graph=XY, **spec):
    return netlasso.fit(table, graph, **{"target": "label", "features": FEATURES, "lambda_": 1.0} | spec)


def region_of_rows(model):
    return model.rows()["region"].to_numpy()


def n_pieces(model):
    """Of the graph without the edges between regions."""
    nodes, edges = model.nodes(), model.edges()
    source, target = (
        edges[end].replace_strict(nodes["node"], range(len(nodes))).to_numpy() for end in ("source", "target")
    )
    inside = nodes["region"].to_numpy()[source] == nodes["region"].to_numpy()[target]
    return solver.Graph(len(nodes), source[inside], target[inside]).components().max() + 1


@pytest.mark.parametrize("seed", range(3))
def test_planted_regions_are_found_and_counted(seed):
    table, truth = planted_map("cells", 1000, 4, 0.3, seed)
    model = fit(table, regions="auto")
    assert adjusted_rand_score(truth, region_of_rows(model)) > 0.9
    summary = model.result.regions
    assert (summary.count, n_pieces(model)) == (4, 4)
    assert [each.count for each in summary.scores][:6] == [1, 2, 3, 4, 5, 6]
    assert summary.scores[3].score == summary.score < summary.scores[0].score / 2


def test_noise_is_one_region():
    table = planted_map("cells", 600, 1, 1.0, 0).table
    assert fit(table, regions="auto").result.regions.count == 1


@pytest.mark.parametrize(("count", "size"), [(1, None), (7, None), (12, 10), (3, 60), (40, None)])
def test_there_are_as_many_as_asked_each_connected_and_large_enough(count, size):
    model = fit(planted_map("strips", 300, 3, 1.0, count).table, regions=count, min_region_size=size)
    sizes = model.regions()["size"]
    assert (len(sizes), n_pieces(model), sizes.sum()) == (count, count, 300)
    assert sizes.min() >= model.resolved["min_region_size"] >= (size or 1)
    assert sizes.is_sorted(descending=True)


@pytest.mark.parametrize("loss", ["squared", "poisson", "logistic", "quantile"])
def test_each_regression_is_that_of_statsmodels(loss):
    table, random = planted_map("cells", 900, 2, 0.5, 1).table, np.random.default_rng(0)
    weight, exposure, z = random.integers(1, 4, 900), random.uniform(1e3, 1e4, 900), table["label"].to_numpy()
    label = {
        "poisson": random.poisson(exposure * np.exp(z / 3 - 6)),
        "logistic": z + random.logistic(size=900) > 0,
    }
    table = table.with_columns(label=label.get(loss, z), a=100 * table["a"] + 2000, w=weight, e=exposure)
    own = {"squared": {"weight": "w"}, "poisson": {"exposure": "e"}}.get(loss, {})
    model = fit(table, regions=2, loss=loss, **own)
    for found in model.regions().iter_rows(named=True):
        rows = table.filter(region_of_rows(model) == found["region"])
        y, x = rows["label"].cast(float).to_numpy(), sm.add_constant(rows[FEATURES].to_numpy(), prepend=False)
        expected = {
            "squared": lambda y=y, x=x, rows=rows: sm.WLS(y, x, rows["w"].to_numpy()).fit(),
            "poisson": lambda y=y, x=x, rows=rows: sm.GLM(
                y, x, sm.families.Poisson(), exposure=rows["e"].to_numpy()
            ).fit(scale="X2"),
            "logistic": lambda y=y, x=x: sm.Logit(y, x).fit(disp=False),
            "quantile": lambda y=y, x=x: sm.QuantReg(y, x).fit(max_iter=5000),
        }[loss]()
        values, errors = (
            [found[f"{kind}.{key}"] for key in [*FEATURES, "intercept"]]
            for kind in ("coefficients", "standard_errors")
        )
        assert (np.abs(values - expected.params) < 0.05 * expected.bse).all()
        assert errors == pytest.approx(expected.bse, rel=0.35 if loss == "quantile" else 2e-3)


@pytest.mark.parametrize(
    "spec",
    [
        {"loss": "absolute"},
        {"loss": "huber", "huber_delta": 1.0},
        {"loss": "hinge"},
        pytest.param({"loss": "logistic"}, marks=pytest.mark.thorough),
    ],
)
def test_the_other_losses_find_regions_too(spec):
    table, truth = planted_map("strips", 900, 2, 0.2, 3)
    flipped = np.where(truth, 1, -1) * table["a"].to_numpy()
    label = {"hinge": flipped > 0, "logistic": np.digitize(flipped, [-0.5, 0.5])}.get(
        spec["loss"], table["label"]
    )
    model = fit(table.with_columns(label=label), regions=2, tolerance=1e-2, **spec)
    assert adjusted_rand_score(truth, region_of_rows(model)) > 0.85


def test_a_shared_column_keeps_one_effect_and_resolved_gives_the_same_regions():
    table, truth = planted_map("cells", 600, 3, 0.3, 2)
    other = np.random.default_rng(0).normal(size=600)
    table = table.with_columns(
        label=table["label"] + 3 * other, c=other, kind=np.where(other > 1, "tall", "low")
    )
    model = fit(
        table, features=[*FEATURES, "c", "kind"], shared=["c"], regions=3, lambda_="auto", boost=False
    )
    assert [name for name in model.regions().columns if name.startswith("coef")] == [
        f"coefficients.{key}" for key in ("a", "b", "kind=tall", "intercept")
    ]
    assert adjusted_rand_score(truth, region_of_rows(model)) > 0.8
    assert netlasso.fit(table, **model.resolved).regions().equals(model.regions())


def test_new_rows_get_a_region_and_a_saved_model_keeps_them(tmp_path):
    table, truth = planted_map("cells", 1200, 3, 0.3, 0)
    fit(table[:1000], regions=3).save(tmp_path / "model")
    assert (
        adjusted_rand_score(truth[1000:], netlasso.load(tmp_path / "model").predict(table[1000:])["region"])
        > 0.85
    )


def test_islands_never_use_up_the_count_silently():
    pairs = [(i, i + 1) for i in range(99)] + [(i, i + 1) for i in range(100, 119)] + [(120, 121)]
    edges = pl.DataFrame(pairs, ["source", "target"], orient="row")
    label = (np.arange(122) >= 40) + np.random.default_rng(0).normal(0, 0.05, 122)
    model = fit(pl.DataFrame({"id": range(122), "label": label}), edges, features=[], regions=3)
    assert model.regions()["size"].to_list() == [60, 40, 20]
    assert model.rows()["region"].null_count() == 2
    assert {"nodes_without_region", "regions_of_pieces"} <= {each.code for each in model.result.warnings}


def test_every_break_of_a_long_series_is_found():
    table, truth = planted_series(5000, 10, 0)
    periods = fit(table, {"time": "time"}, features=[], regions="auto").regions()
    assert periods["start"][1:].to_list() == pytest.approx(np.flatnonzero(np.diff(truth)) + 1, abs=8)
    assert (periods["start"][1:] == periods["end"][:-1] + 1).all()


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"regions": 0}, "whole number"),
        ({"regions": 10, "min_region_size": 50}, "do not make 10 regions"),
        ({"min_region_size": 5}, "needs `regions`"),
        ({"regions": 2, "region_features": ["x"]}, "not among `features`"),
    ],
)
def test_impossible_requests_are_refused(spec, said):
    with pytest.raises(netlasso.Invalid, match=said):
        fit(planted_map("cells", 100, 2, 1.0, 0).table, **spec)
