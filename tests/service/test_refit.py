"""Refits, and several files as one table."""

import numpy as np
import polars as pl
import pytest

import netlasso
from tests.model.towns import MAP, town
from tests.service.jobs import WAIT, items, ok, refusal

SPEC = {"target": "price", "transform": "log", "features": ["sqft", "kind"], "regions": 2}


@pytest.fixture(scope="module")
def sales():
    return town(420).drop("id")


@pytest.fixture(scope="module")
def earlier(sales):
    return netlasso.fit(sales[:400], MAP, boost=True, **SPEC)


def upload(client, content, **reading):
    return ok(client.post("/v1/datasets", content=content, params=reading), 201)["id"]


def test_a_few_new_rows_keep_the_scores_the_trees_and_the_regions(sales, earlier):
    model = netlasso.fit([sales[:400], sales[400:]], refit=earlier)
    assert model.resolved == earlier.resolved | {"validation": True}
    assert model.result.validation == earlier.result.validation
    rows, before = model.rows(), earlier.rows()
    assert len(rows) == 420
    assert rows["interval.lower"].null_count() == 0 < rows["correction"].abs().max()
    assert (rows["prediction"][:400] / before["prediction"]).log().abs().median() < 0.01
    assert (rows["region"][:400] == before["region"]).mean() > 0.95


def test_other_labels_are_scored_anew_and_regions_keep_their_numbers(earlier):
    """Without half of the larger region, it would be numbered last."""
    other = town(500, seed=1).drop("id")
    other = other.with_columns(price=other["price"] * np.random.default_rng(0).lognormal(0, 0.2, 500))
    other = other.filter((earlier.predict(other)["region"] == 1) | (pl.Series(np.arange(500)) % 2 == 0))
    model = netlasso.fit(other, refit=earlier, boost=False)
    assert (model.resolved["lambda"], model.result.n_steps) == (earlier.resolved["lambda"], 1)
    assert model.result.validation.score > 0.04 > 2 * earlier.result.validation.score
    assert (model.rows()["region"] == earlier.predict(other)["region"]).mean() > 0.8


def test_other_features_override_the_earlier_ones(sales, earlier):
    model = netlasso.fit(sales, refit=earlier, features=["sqft"], boost=False)
    assert model.resolved["region_features"] == ["sqft"]
    assert model.result.validation.score > 2 * earlier.result.validation.score


def test_files_that_differ_in_order_and_spelling_combine_over_http(client, sales):
    sales = sales.with_columns(
        pl.col("sqft", "price").round(1),
        day=pl.date_range(pl.date(2020, 1, 1), pl.date(2021, 2, 23), eager=True),
    )
    german = sales[400:].select(sales.columns[::-1]).rename({"sqft": "SQFT"}).with_columns(note=pl.lit("new"))
    old = upload(client, sales[:400].write_csv())
    new = upload(client, german.write_csv(separator=";", decimal_comma=True, date_format="%d.%m.%Y"))
    spec = SPEC | {"graph": MAP, "features": ["sqft", "day"], "boost": False}
    first = ok(client.post("/v1/jobs", json=spec | {"dataset": old}, headers=WAIT), 202)
    jobs = [
        ok(client.post("/v1/jobs", json={"refit": first["id"], "dataset": dataset}, headers=WAIT), 202)
        for dataset in ([old, new], upload(client, sales.write_csv()))
    ]
    assert jobs[0]["result"]["validation"] == first["result"]["validation"]
    assert items(client, jobs[0], "rows", limit=1000) == items(client, jobs[1], "rows", limit=1000)
    assert refusal(client.delete(f"/v1/datasets/{new}"), 409)["jobs"] == [jobs[0]["id"]]


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ("t,y\n5,5\n", "has no column 'size'"),
        ("t,size,y\n5,large,5\n", "'size' holds number values in dataset 1"),
        ("t,size,y\n5,3 ft,5\n", "is in m in dataset 1"),
        ("t,size,y\n5,3 m,5\n6,3 m,6\n7,4 m,7o\n", "In dataset 2 (new.csv): Line 4, column 'y'"),
    ],
)
def test_a_real_mismatch_is_named(client, second, said):
    dataset = [upload(client, "t,size,y\n1,2 m,1.5\n2,3 m,2\n"), upload(client, second, name="new.csv")]
    spec = {"dataset": dataset, "graph": {"time": "t"}, "target": "y", "features": ["size"], "lambda": 1}
    assert said in refusal(client.post("/v1/jobs", json=spec))["detail"]


def test_a_refit_needs_a_finished_job(client):
    assert (
        refusal(client.post("/v1/jobs", json={"refit": "c3a1f0de-91b7-4d2c-b6a4-0f5e8d7c2b19"}))["field"]
        == "refit"
    )
