"""Predictions beyond the data: later dates, larger values, far places and strange ids."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import netlasso
from tests.model.towns import MAP, town

PLACE = {"lat": 47.66, "long": -122.3}


def fit(sales, graph=MAP, **spec):
    return netlasso.fit(sales, graph, **{"target": "price", "features": ["sqft"]} | spec)


def score(model, **values):
    return model.predict_one(PLACE | {"sqft": 2000} | values)


def width(prediction):
    return np.ptp(np.log(prediction["interval"]))


def dated(n, days, growth, seed=0):
    """Sales from 2020 on, whose prices grow by this share a year."""
    day = np.random.default_rng(seed).integers(days, size=n)
    sold = pl.Series([date(2020, 1, 1) + timedelta(int(each)) for each in day])
    return town(n, seed).with_columns(sold=sold, price=pl.col("price") * (1 + growth) ** (day / 365))


@pytest.fixture(scope="module")
def week():
    return fit(dated(600, 6, 0.0), transform="log", features=["sqft", "kind", "sold"])


def test_a_week_of_dates_shows_no_trend(week):
    last, later = (score(week, kind="house", sold=sold) for sold in ("2020-01-06", "2039-01-01"))
    assert later["prediction"] == pytest.approx(last["prediction"])
    assert (last["warnings"], later["warnings"]) == ([], ["outside_range"])
    assert width(later) > 1.5 * width(last)


def test_a_steady_trend_goes_on():
    spec = {"transform": "log", "features": ["sqft", "kind", "sold"]}
    model, later = fit(dated(600, 1461, 0.1), **spec), dated(400, 30, 0.1, seed=1)
    for years in (5, 6):
        sales = later.with_columns(pl.col("sold").dt.offset_by(f"{years}y"), pl.col("price") * 1.1**years)
        found = model.predict(sales.drop("id"))
        assert (found["prediction"] / sales["price"]).median() == pytest.approx(1, abs=0.03)
        assert sales["price"].is_between(found["interval.lower"], found["interval.upper"]).mean() >= 0.85


@pytest.mark.parametrize("spec", [{}, {"lambda_": 1e7}])
def test_a_clear_slope_goes_on_but_not_for_ever(spec):
    sales = town(300).with_columns(price=200 * pl.col("sqft") + np.random.default_rng(0).normal(0, 9000, 300))
    model = fit(sales, **spec)
    assert score(model, sqft=7000)["prediction"] == pytest.approx(1_400_000, rel=0.05)
    if not spec:
        assert score(model, sqft=1e9)["prediction"] < 2_100_000
        assert np.ptp(score(model, sqft=7000)["interval"]) > 2 * np.ptp(score(model)["interval"])


@pytest.mark.parametrize(
    "spec",
    [{"transform": "log"}, {}, {"transform": "log", "lambda_": 0.1}, {"loss": "poisson", "lambda_": 1e4}],
)
def test_any_finite_row_has_a_finite_answer_that_is_flagged_outside_the_data(spec):
    sales, random = town(150), np.random.default_rng(1)
    sqft = random.choice([-1, 1, 1], 600) * 10 ** np.append(
        random.uniform(-300, 308, 300), random.uniform(2, 6, 300)
    )
    rows = pl.DataFrame(
        {"lat": random.uniform(-90, 90, 600), "long": random.uniform(-180, 180, 600), "sqft": sqft}
    )
    is_home = np.arange(600) % 2 == 0
    rows = rows.with_columns(
        pl.when(pl.Series(is_home)).then(value).otherwise(name).alias(name) for name, value in PLACE.items()
    )
    found = fit(sales, **spec).predict(rows)
    assert np.isfinite(found.select(pl.col("^(prediction|interval\\..*)$")).to_numpy()).all()
    assert found["prediction"].abs().max() < 10 * sales["price"].max()
    is_outside = ~rows["sqft"].is_between(sales["sqft"].min(), sales["sqft"].max())
    assert found["warnings"].list.contains("outside_range").to_list() == is_outside.to_list()
    assert found["warnings"].list.contains("far_from_data").to_list() == (~is_home).tolist()


def test_a_row_that_no_label_is_near_gets_the_global_model(week):
    house = {"kind": "house", "sold": "2020-01-03"}
    home, far, nowhere = (score(week, **house, **place) for place in ({}, {"long": 122.3}, {"lat": None}))
    assert (far["warnings"], nowhere["warnings"]) == (["far_from_data"], ["no_neighbors"])
    assert far["prediction"] == nowhere["prediction"] == pytest.approx(2000 * (350 * 250) ** 0.5, rel=0.05)
    assert (far["cluster"], far["neighbors"]) == (None, [])
    assert width(far) > 1.5 * width(home)


def test_unlabeled_rows_of_the_table_are_guarded_too():
    remote = town(30, seed=1).with_columns(lat=pl.col("lat") + 5, price=None)
    sales = pl.concat([town(200), remote, remote.head(1).with_columns(lat=None)], how="vertical_relaxed")
    model = fit(sales.drop("id"))
    rows = model.rows()[200:]
    assert rows["warnings"][:-1].list.contains("far_from_data").all()
    assert "no_neighbors" in rows["warnings"][-1]
    assert rows["prediction"].to_list() == pytest.approx(model.predict(sales[200:])["prediction"].to_list())
    assert rows["prediction"].null_count() == 0


def test_a_category_matches_in_another_case_or_is_flagged(week):
    known, shouted, strange, empty = (
        score(week, sold="2020-01-03", kind=kind) for kind in ("condo", "CONDO", "igloo", None)
    )
    assert shouted == known
    assert (strange["warnings"], empty["warnings"]) == (["unseen_category"], [])
    assert strange["prediction"] == empty["prediction"] != known["prediction"]


def test_an_id_never_overrides_another_place():
    model, listings = fit(town(200)), town(50, seed=1)
    numbered, bare = model.predict(listings), model.predict(listings.drop("id"))
    assert numbered["prediction"].equals(bare["prediction"])
    assert numbered["warnings"].list.contains("moved_node").all()
    rounded = model.predict(town(200).with_columns(pl.col("lat", "long").round(4)))
    assert rounded["prediction"].to_list() == pytest.approx(model.rows()["prediction"].to_list())


def test_guards_survive_the_model_file(week, tmp_path):
    week.save(tmp_path / "week.netlasso")
    rows = dated(40, 900, 0.0, seed=2).with_columns(pl.col("lat") + pl.int_range(40) % 2)
    assert netlasso.load(tmp_path / "week.netlasso").predict(rows).equals(week.predict(rows))
    week.predict_into(rows, tmp_path / "found.csv")
    cells = pl.read_csv(tmp_path / "found.csv")["warnings"]
    assert "outside_range;far_from_data;moved_node" in cells
