"""Row weights and exposures."""

import cvxpy as cp
import numpy as np
import polars as pl
import pytest

import netlasso
import solver
from tests.solver import oracle
from tests.solver.problems import LOSSES, problem_with

XY = {"x": "x", "y": "y"}


def districts(n, seed=0):
    random = np.random.default_rng(seed)
    x, y, age = random.random((3, n))
    people = 10 ** random.uniform(3.5, 6, n)
    mean = people * 1e-4 * np.exp((x > 0.5) + age)
    return pl.DataFrame(
        {"x": x, "y": y, "age": age, "people": people, "mean": mean, "deaths": random.poisson(mean)}
    )


@pytest.mark.parametrize("n_features", [0, 2])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_weighted_optimum_is_cvxpys(loss, n_features):
    problem, lam = problem_with(loss, "l2", "ridge", n_features, 0, n_nodes=15)
    rows = problem.rows
    weight = 10 ** np.random.default_rng(0).uniform(-1.5, 1.5, len(rows.node))
    problem = problem.on_same_nodes(rows=solver.Rows(rows.node, rows.target, rows.features, weight=weight))
    found = solver.solve(problem, lam)
    assert found.converged
    assert found.objective == pytest.approx(oracle.objective_at(problem, lam, found.x), rel=1e-9)
    assert found.objective * (1 - found.gap) <= oracle.optimum(problem, lam) * (1 + 1e-9)


def test_an_exposure_is_an_offset_to_cvxpy():
    table = districts(40).with_columns(w=np.arange(40) % 3)
    model = netlasso.fit(
        table, XY, target="deaths", exposure="people", weight="w", lambda_=5.0, standardize=False
    )
    source, target, weight = (
        model.edges()[name].cast(float).to_numpy() for name in ("source", "target", "weight")
    )
    rate, (count, people, w) = cp.Variable(40), table.select("deaths", "people", "w").to_numpy().T
    z = rate + np.log(people)
    objective = w @ (cp.exp(z) - cp.multiply(count, z)) + 1e-6 * cp.sum_squares(rate[w > 0])
    oracle.minimize(objective + 5 * weight @ cp.abs(rate[source.astype(int)] - rate[target.astype(int)]))
    assert model.rows()["prediction"].to_numpy()[w > 0] == pytest.approx(np.exp(z.value)[w > 0], rel=5e-3)


def test_a_tuned_fit_predicts_counts_and_covers_them():
    new = districts(1000, seed=1)
    model = netlasso.fit(districts(800), XY, target="deaths", exposure="people", features=["age"])
    found = model.predict(new)
    assert (found["prediction"] / new["mean"]).log().abs().median() < 0.06
    assert new["deaths"].is_between(found["interval.lower"], found["interval.upper"]).mean() == pytest.approx(
        0.9, abs=0.05
    )
    larger = model.predict(new.with_columns(people=1000 * new["people"]))
    assert (larger["prediction"] / found["prediction"]).mean() == pytest.approx(1000, rel=0.05)


def test_light_rows_sway_neither_the_fit_nor_its_score():
    table, random = districts(600), np.random.default_rng(0)
    is_wild, truth = np.arange(600) % 3 == 0, 2 * table["age"] + (table["x"] > 0.5)
    noise = random.normal(size=600) * np.where(is_wild, 20, 0.1)
    table = table.with_columns(label=truth + noise, w=np.where(is_wild, 1e-6, 1))
    model = netlasso.fit(table, XY, target="label", features=["age"], weight="w", loss="squared")
    assert model.result.validation.score < 0.06
    assert (model.rows()["prediction"] - truth).abs().median() < 0.1


@pytest.mark.parametrize(
    ("cell", "spec", "said"),
    [
        (-1.0, {"weight": "people"}, "Row 1, column 'people': A labeled row needs its weight"),
        (None, {"exposure": "people"}, "needs its exposure"),
        (0.0, {"exposure": "people"}, "exposure is 0, yet the row has a count"),
        (1.0, {"exposure": "people", "loss": "squared"}, 'Only "loss": "poisson"'),
    ],
)
def test_bad_cells_are_named(cell, spec, said):
    table = districts(20).with_columns(people=pl.Series([cell, *[1e4] * 19]), deaths=2)
    with pytest.raises(netlasso.Invalid, match=said):
        netlasso.fit(table, XY, target="deaths", lambda_=1.0, **spec)
