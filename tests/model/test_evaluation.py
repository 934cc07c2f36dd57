"""Evaluations and comparisons, against figures worked out from `predict`."""

import datetime
import io

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy import special, stats

import netlasso
from netlasso.evaluation import text
from tests.model.towns import MAP, town

PRICES = {"target": "price", "features": ["sqft", "kind"], "transform": "log"}


def dated(table, days):
    offsets = np.linspace(0, days, len(table)).astype(int)
    return table.with_columns(sold=np.datetime64("2015-01-01") + offsets.astype("timedelta64[D]"))


def later(n=200):
    return town(n, seed=1).with_columns(pl.col("id") + 10_000)


def drifted(report):
    return {each["column"]: each for each in report["drift"] if each["drifted"]}


@pytest.fixture(scope="module")
def tuned():
    return netlasso.fit(town(), MAP, **PRICES, boost=False, smoothed=[], shared=[], regions=2)


@pytest.fixture(scope="module")
def plain():
    return netlasso.fit(town(), MAP, **PRICES, lambda_=100.0, node=None)


def test_figures_are_those_of_the_predictions(tuned):
    table = dated(later(), 89)
    report, answers, price = tuned.evaluate(table), tuned.predict(table), table["price"].to_numpy()
    value = answers["prediction"].to_numpy()
    squares = np.log(value / price) ** 2
    assert report["metric"] == tuned.result.validation.metric
    assert report["expected_score"] == tuned.result.validation.score
    assert (report["n_rows"], report["score"]) == (200, approx(squares.mean()))
    assert report["standard_error"] == approx(stats.sem(squares))
    assert report["bias"] == approx(np.log(value / price).mean())
    assert report["mean_absolute_error"] == approx(np.abs(value - price).mean())
    assert report["median_absolute_percentage_error"] == approx(100 * np.median(np.abs(value / price - 1)))
    lower, upper = answers.select(pl.col("^interval.*$")).to_numpy().T
    assert report["coverage"] == approx(np.mean((lower <= price) & (price <= upper)))
    assert [each["period"] for each in report["by_period"]] == ["2015-01", "2015-02", "2015-03"]
    assert report["by_period"][1]["score"] == approx(squares[table["sold"].dt.month() == 2].mean())
    assert report["by_region"][1]["score"] == approx(squares[answers["region"] == 1].mean())
    assert "expected" in text.of_evaluation("town", report)


def test_training_rows_are_left_out_and_a_resale_is_new(tuned, plain):
    old = town()
    resold = old.head(7).with_columns(pl.col("price") * 1.1)
    table = pl.concat([old.reverse(), resold, later(3).with_columns(price=None)]).write_csv().encode()
    for model in (tuned, plain):
        report = model.evaluate(table)
        assert report["n_rows"] == 7
        assert report["left_out"] == {
            "unlabeled": 3,
            "trained_on": 120,
            "outside_label_range": 0,
            "no_prediction": 0,
        }
    assert tuned.evaluate(old.drop("lat", "long"))["left_out"]["trained_on"] == 120
    assert tuned.evaluate(old, all_new=True)["n_rows"] == 120
    report = plain.evaluate(dated(old, 50))
    assert (report["score"], report["expected_score"], report["by_period"]) == (None, None, [])
    assert "120 that it was trained on" in text.of_evaluation("town", report)


@pytest.mark.parametrize(
    ("days", "first"), [(5, "2015-01-01"), (30, "2015-W01"), (1500, "2015-Q1"), (4000, "2015")]
)
def test_the_length_of_a_period_suits_the_span(plain, days, first):
    assert plain.evaluate(dated(later(), days))["by_period"][0]["period"] == first


def test_the_period_may_be_named(plain):
    table = dated(later(4), 90).with_columns(
        built=datetime.date(1990, 1, 1), wave=pl.Series([10, 9, None, 9])
    )
    assert plain.evaluate(table)["by_period"] == []
    waves = plain.evaluate(table, period="wave")["by_period"]
    assert [(each["period"], each["n_rows"]) for each in waves] == [("9", 2), ("10", 1), (None, 1)]
    assert len(plain.evaluate(later(), period="sqft")["by_period"]) == 12
    for column, reason in [("kind", "holds text"), ("when", "no column")]:
        with pytest.raises(netlasso.Invalid, match=f"period: .*{reason}"):
            plain.evaluate(table, period=column)
    with pytest.raises(netlasso.Invalid, match="No row has a value for 'price'"):
        plain.evaluate(table.with_columns(price=None))


def test_drift_names_what_moved_and_not_chance(plain):
    assert not any(drifted(plain.evaluate(town(n, seed=n))) for n in (1, 3, 10, 30, 2000))
    table = later().with_columns(pl.col("sqft") + 1500, pl.col("kind").replace("house", "barn"))
    moved = drifted(plain.evaluate(table))
    assert moved.keys() == {"sqft", "kind"}
    assert moved["sqft"]["distance"] == approx(stats.ks_2samp(town()["sqft"], table["sqft"]).statistic)
    assert moved["sqft"]["outside_range"] == approx((table["sqft"] > town()["sqft"].max()).mean())
    assert moved["kind"]["unseen"] == approx((table["kind"] == "barn").mean())


def test_a_time_graph_gives_the_periods_and_its_dates_are_no_drift():
    table = dated(town(200), 400).drop("id")
    model = netlasso.fit(table.head(100), {"time": "sold"}, **PRICES, lambda_=1.0)
    report = model.evaluate(table.with_columns(built=datetime.date(1990, 1, 1)))
    assert (report["period_column"], report["period_length"], report["n_rows"]) == ("sold", "month", 100)
    assert {each["column"] for each in report["drift"]} == {"sqft", "kind"}


@pytest.mark.parametrize(
    ("spec", "metric", "error"),
    [
        ({"loss": "absolute"}, "mae", np.abs),
        ({"loss": "quantile", "quantile": 0.8}, "pinball", lambda r: np.maximum(0.8 * r, -0.2 * r)),
        ({"loss": "huber", "huber_delta": 0.1}, "huber", lambda r: 2 * special.huber(0.1, r)),
    ],
)
def test_each_loss_has_its_metric_with_weights_and_a_label_range(spec, metric, error):
    old, new = (each.with_columns(w=pl.col("id") % 3) for each in (town(40), later(30)))
    model = netlasso.fit(old, MAP, **PRICES, **spec, lambda_=1.0, weight="w", label_range=[1000, None])
    wild = new.filter(w=1).head(2).with_columns(price=pl.Series([0.0, 1.0]))
    report = model.evaluate(pl.concat([new, wild]))
    errors = error(np.log(new["price"] / model.predict(new)["prediction"]).to_numpy())
    assert (report["metric"], report["score"]) == (metric, approx(np.average(errors, weights=new["w"])))
    assert (report["left_out"]["unlabeled"], report["left_out"]["outside_label_range"]) == (10, 2)
    report = model.evaluate(new.drop("w"))
    assert (report["weighted_by"], report["score"]) == (None, approx(errors.mean()))


def test_counts_are_scored_per_usual_exposure():
    old, new = (each.with_columns(n=pl.col("price") // 2e5) for each in (town(60), later()))
    model = netlasso.fit(old, MAP, target="n", exposure="sqft", lambda_=1.0)
    deviance = 2 * special.kl_div(new["n"].to_numpy(), model.predict(new)["prediction"].to_numpy())
    assert model.evaluate(new)["score"] == approx(deviance.sum() / new["sqft"].sum() * old["sqft"].mean())


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_classes_in_another_spelling_and_unseen_ones(loss):
    model = netlasso.fit(town().with_columns(up=pl.col("lat") > 47.6), MAP, target="up", loss=loss, lambda_=1)
    new = later(50)
    up, answers = (new["lat"] > 47.6).to_numpy(), model.predict(new)
    report = model.evaluate(new.with_columns(up=np.append(np.where(up, "Yes", "no")[:-1], "maybe")))
    is_right = (answers["prediction"].to_numpy() == up)[:-1]
    assert (report["accuracy"], report["n_unseen_classes"]) == (approx(is_right.sum() / 50), 1)
    if loss == "hinge":
        assert report["score"] == approx(1 - report["accuracy"])
    else:
        truth = np.column_stack([~up, up]) * (np.arange(50) < 49)[:, None]
        chances = answers.select(pl.col("^probabilit.*$")).to_numpy()
        assert report["score"] == approx((np.square(chances - truth).sum() + 1) / 50)


def test_a_list_of_targets_on_given_edges():
    old = pl.DataFrame({"id": ["a", "b", "z"], "u": [1.0, 3.0, None], "v": [10.0, 30.0, None]})
    model = netlasso.fit(old, b"source,target\na,b\ny,z\n", target=["u", "v"], lambda_=0.0)
    report = model.evaluate(b"id,u,v\na,1,10\na,2,13\nz,1,1\nstranger,1,10\n")
    assert report["left_out"] == {
        "unlabeled": 0,
        "trained_on": 1,
        "outside_label_range": 0,
        "no_prediction": 2,
    }
    assert report["score"] == approx(10)
    assert [(each["target"], each["bias"]) for each in report["by_target"]] == [
        ("u", approx(-1)),
        ("v", approx(-3)),
    ]


def test_models_are_compared_on_rows_that_none_has_seen(tuned, plain):
    table = later()
    newer = netlasso.fit(table.head(50), MAP, **PRICES, lambda_=100.0)
    found = netlasso.compare([newer, tuned], io.BytesIO(table.write_csv().encode()))
    rest = table.tail(150)
    squares = [np.log(each.predict(rest)["prediction"] / rest["price"]) ** 2 for each in (newer, tuned)]
    assert (found["n_rows"], found["n_left_out"], found["best"]) == (150, 50, 1)
    assert found["models"][0]["p_value"] == approx(stats.ttest_rel(*squares).pvalue)
    assert [each["beyond_chance"] for each in found["models"]] == [True, False]
    assert netlasso.compare([plain, plain], table)["models"][1]["p_value"] == 1
    assert "too few rows" in text.of_comparison("ab", netlasso.compare([plain, tuned], table.head(3)))
    with pytest.raises(netlasso.Invalid, match="No labeled row is new"):
        netlasso.compare([plain, tuned], town())
    with pytest.raises(netlasso.Invalid, match="the transform is 'log' in model 1 and 'none' in model 2"):
        netlasso.compare([plain, netlasso.fit(town(), MAP, target="price", lambda_=1.0)], table)
