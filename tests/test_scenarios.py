"""The scenarios' splits, scores and verdicts, on a generated table."""

from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest
from scipy.spatial import KDTree

from benchmarks.__main__ import main
from benchmarks.accuracy.exchange import Answers
from benchmarks.accuracy.tasks import Task, house_prices
from benchmarks.results import write_entry
from benchmarks.scenarios import records, report, splits
from benchmarks.scenarios.cases import NAMES
from benchmarks.scenarios.records import Record
from benchmarks.scenarios.running import coverage_by_fifths, released_spec

N_ROWS = 2000
GOOD = Record(0, "a machine", 400, 0.04, 0.04, 0.9, [0.9] * 5, [0.9] * 5, lightgbm_error=0.04)


@pytest.fixture
def task():
    """Each sale has a price of its own, and one of ten dates."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 5000, (2, N_ROWS))
    dates = [f"2016-{month:02}-01" for month in rng.permutation(N_ROWS) % 10 + 1]
    sales = pl.DataFrame({"x": x, "y": y, "date": dates, "price": range(1, N_ROWS + 1)}).cast(pl.String)
    return Task(sales, house_prices(sales, "price", x="x", y="y"), dates={"date": "%Y-%m-%d"})


@pytest.mark.parametrize(
    "divide", [splits.random_rows, splits.later_sales, splits.neighborhoods, splits.repeated_rows]
)
def test_a_split_is_repeatable_and_uploads_no_price_of_the_fifth_that_it_tests(task, divide):
    split = divide(task, 0)
    assert (~split.labeled).mean() == pytest.approx(0.2, abs=0.02)
    assert set(split.upload["price"].drop_nulls()) == set(task.table["price"].filter(split.labeled))
    assert split.upload.equals(divide(task, 0).upload)


def test_later_sales_share_no_date_with_the_upload(task):
    split = splits.later_sales(task, 0)
    assert split.upload["date"].max() < task.table["date"].filter(~split.labeled).min()


def test_neighborhoods_are_uploaded_whole_without_prices(task):
    split = splits.neighborhoods(task, 0)
    assert split.upload["price"].is_not_null().to_list() == split.labeled.tolist()
    places = task.numbers().select("x", "y").to_numpy()
    nearest = KDTree(places).query(places[~split.labeled], 2)[1][:, 1]
    assert split.labeled[nearest].mean() < 0.15  # Random rows give 0.8.


def test_a_large_table_is_sampled_before_its_rows_are_repeated(task, monkeypatch):
    monkeypatch.setattr(splits, "MOST_COPIED_ROWS", 100)
    assert splits.repeated_rows(task, 0).upload["price"].unique_counts().to_list() == [3] * 100


def test_fifths_rise_with_their_key_and_a_missing_interval_covers_nothing():
    predictions = np.arange(10.0)[::-1]
    answers = Answers(predictions, predictions - 1, np.r_[np.nan, predictions[1:] + 1])
    is_covered = answers.cover(predictions + 2 * (predictions < 2))
    assert coverage_by_fifths(is_covered, predictions) == [0, 1, 1, 1, 0.5]


def test_the_released_version_gets_projected_coordinates_as_columns(task):
    assert released_spec(task) == task.spec | {"graph": {"columns": ["x", "y"]}}


@pytest.mark.parametrize(
    ("scenario", "change", "met", "missed"),
    [
        ("random", {}, 3, 0),
        ("random", {"coverage": 0.87}, 2, 1),
        ("random", {"by_prediction": [0.9, 0.84, 0.9, 0.9, 0.9]}, 2, 1),
        ("random", {"by_width": [0.9, 0.9, 0.96, 0.9, 0.9]}, 2, 1),
        ("later", {"coverage": 0.99}, 3, 0),
        ("later", {"coverage": 0.84}, 2, 1),
        ("later", {"lightgbm_error": 0.039}, 2, 1),
        ("later", {"error": 0.041, "lightgbm_error": 0.05}, 2, 1),
        ("neighborhoods", {"coverage": 0.86, "claimed_error": 0.17**2}, 2, 0),
        ("neighborhoods", {"claimed_error": 0.15**2}, 1, 1),
        ("repeats", {"coverage": 0.96, "claimed_error": 0.25**2}, 0, 2),
    ],
)
def test_verdicts_follow_from_the_stored_figures(tmp_path, scenario, change, met, missed):
    name, file, page = f"scenarios-ames-{scenario}", tmp_path / "results.json", tmp_path / "page.md"
    write_entry(file, name, asdict(replace(GOOD, **change)))
    page.write_text("<!-- results: written by make bench -->\n<!-- end of results -->")
    report.write(records.load(file), {name: GOOD}, page)
    assert (page.read_text().count(" met"), page.read_text().count("**missed**")) == (met, missed)


def test_without_a_yardstick_the_released_version_is_not_judged():
    table = report.tables({"scenarios-ames-later": GOOD}, {})
    assert (table.count(" met"), table.count("not run")) == (2, 1)


def test_each_case_can_be_named_alone_and_is_skipped_without_data(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("NETLASSO_DATA", raising=False)
    for name in NAMES:
        main([name, "--results", str(tmp_path / "results.json")])
        [line] = capsys.readouterr().out.strip().splitlines()
        assert f"{name}: skipped" in line
