"""Contributions, comparable rows and importance."""

import io

import numpy as np
import polars as pl
import pytest

import netlasso
from solver.shared import Axis, Effect, SharedEffects
from solver.shared.purifying import purified
from tests.model.towns import MAP, town
from tests.service.jobs import fit, ok

PRICES = {"target": "price", "transform": "log", "features": ["sqft", "kind"], "lambda": 0.1}
BLEND = {"global": 0.3, "neighbor_mean": 0.2}


def sales(n=120):
    table = town(n).with_columns(noise=np.random.default_rng(1).normal(size=n))
    return table.with_columns(
        rooms=(pl.col("price") / 1e5).round(),
        is_dear=pl.col("price") > 6e5,
        band=(pl.col("price") / 4e5).floor().clip(0, 2).cast(pl.Int8).cast(pl.String),
    )


def listings():
    """Among them a huge house, one of an unseen kind, and one far away."""
    new = town(12, seed=5).drop("id", "price").with_columns(noise=0.5)
    new[0, "sqft"], new[1, "kind"], new[2, "lat"], new[3, "sqft"] = 5000, "boat", 10.0, None
    return new


def total(explained, output=""):
    return explained.select(f"^contributions\\.{output}.*$").sum_horizontal().to_numpy()


@pytest.fixture(scope="module")
def boosted():
    columns = ["sqft", "kind", "noise"]
    return netlasso.fit(
        sales(500), MAP, **PRICES | {"features": columns, "shared": columns}, interactions=True, boost=True
    )


@pytest.mark.parametrize(
    "spec", [{}, {"shared": ["sqft", "kind"]}, {"blend": BLEND}, {"smoothed": ["sqft", "noise"]}], ids=str
)
def test_a_column_changes_only_its_own_contribution(spec):
    model, new = netlasso.fit(sales(), MAP, **PRICES | spec), listings()
    before, after = (model.predict(each, explain=True) for each in (new, new.with_columns(sqft=4000.0)))
    assert total(before) == pytest.approx(np.log(model.predict(new)["prediction"]), abs=1e-12)
    change = (after["prediction"] / before["prediction"]).log().to_numpy()
    assert np.abs(change).min() > 0
    assert (after["contributions.sqft"] - before["contributions.sqft"]).to_numpy() == pytest.approx(change)
    assert "far_from_data" in before["warnings"][2]


def test_trees_and_grids_are_shared_out(boosted):
    explained = boosted.predict(rows := sales(500), explain=True)
    assert explained["correction"].abs().mean() > 0.01
    assert total(explained) == pytest.approx(np.log(explained["prediction"]), abs=1e-12)
    assert explained["contributions.sqft"].mean() == pytest.approx(0, abs=1e-9)
    truths = {
        "sqft": rows["sqft"].log().to_numpy(),
        "kind": np.log(0.8) * (rows["kind"] == "condo").to_numpy(),
        "location": np.log(1.4) * (rows["lat"] > 47.6).to_numpy(),
    }
    # Trees that compare a row's size with its neighbors' credit some of it to the location.
    for key, truth in truths.items():
        assert np.abs(explained[f"contributions.{key}"].to_numpy() - truth + truth.mean()).mean() < 0.08, key


def test_importance_ranks_columns_and_draws_their_whole_effect(boosted):
    ranked = boosted.importance()
    assert ranked["column"].to_list() == ["sqft", "location", "kind", "noise"]
    knots, values = ranked["knots"][0].cast(float).to_numpy()[:-1], ranked["values"][0].to_numpy()[:-1]
    assert values[2:-2] == pytest.approx(np.log(knots[2:-2]) - sales(500)["sqft"].log().mean(), abs=0.07)


def test_purifying_keeps_the_sum_and_moves_main_effects_to_curves():

    random = np.random.default_rng(0)
    fine, coarse, kinds = (
        Axis(np.linspace(0, 1, 5), False),
        Axis(np.array([0.1, 0.9]), False),
        Axis(np.arange(2.0), True),
    )
    grid = Effect((0, 1), (coarse, kinds), random.normal(size=(3, 3, 2)))
    fitted = SharedEffects((Effect((0,), (fine,), random.normal(size=(6, 2))), grid), 2)
    rows = np.column_stack([np.append(random.uniform(-1, 2, 99), np.nan), random.integers(3, size=100)])
    pure = purified(fitted, rows)
    assert [each.columns for each in pure.effects] == [(0,), (1,), (0, 1)]
    assert pure.offset(rows) == pytest.approx(fitted.offset(rows))
    at_one_value = np.column_stack([np.full(100, 0.3), rows[:, 1]])
    assert SharedEffects(pure.effects[2:], 2).offset(at_one_value).mean(axis=0) == pytest.approx([0, 0])


@pytest.mark.parametrize("blend", [{}, BLEND], ids=str)
def test_classes_and_counts_add_up_on_their_own_scales(blend):
    def explained(new, **spec):
        model = netlasso.fit(sales(), MAP, **{"features": ["kind"], "lambda": 0.1, "blend": blend} | spec)
        assert len(model.importance()) >= 2
        return model.predict(new, explain=True)

    two = explained(listings(), target="is_dear", loss="logistic")
    assert 1 / (1 + np.exp(-total(two))) == pytest.approx(two["probabilities.true"].to_numpy())
    three = explained(listings(), target="band", loss="logistic")
    odds = np.exp([total(three, name) for name in "012"])
    assert (odds / odds.sum(axis=0))[1] == pytest.approx(three["probabilities.1"].to_numpy())
    new = listings().fill_null(900)
    counts = explained(new, target="rooms", loss="poisson", exposure="sqft")
    assert np.exp(total(counts)) == pytest.approx(counts["prediction"].to_numpy())
    assert (counts["contributions.sqft"] - new["sqft"].log()).std() < 1e-9


def test_columns_named_like_the_fixed_keys():
    names = {"sqft": "baseline", "kind": "location"}
    model = netlasso.fit(sales().rename(names), MAP, **PRICES | {"features": list(names.values())})
    one = model.predict_one(listings().rename(names).row(5, named=True), explain=True)
    assert list(one["contributions"]) == ["baseline", "location", "baseline (column)", "location (column)"]
    assert sum(one["contributions"].values()) == pytest.approx(np.log(one["prediction"]))


def test_comparable_rows_on_a_map_and_without_one():
    table = pl.DataFrame({"id": list("abcd"), "x": [0, 3, 9, 30], "y": [1, 5, 1, 1], "t": [1.0, None, 3, 4]})
    model = netlasso.fit(table, {"x": "x", "y": "y", "k": 2}, target="t", **{"lambda": 0.1})
    found = model.predict_one(node="a", explain=True)["neighbors"]
    assert [(each["node"], each["distance"], each["target"]) for each in found] == [
        ("c", 9, 3),
        ("b", 5, None),
    ]
    assert model.predict_one(node="a")["neighbors"] == []
    edges = pl.DataFrame({"source": ["a", "b"], "target": ["c", "e"]})
    model = netlasso.fit(table, edges, target="t", **{"lambda": 0.1})
    assert model.predict_one(neighbors={"c": 2}, explain=True)["neighbors"] == [
        {"node": "c", "weight": 2, "distance": None, "target": 3}
    ]
    assert model.predict_one(node="b", explain=True)["contributions"] is None


def test_over_http(client):
    dataset = ok(client.post("/v1/datasets", content=sales().write_csv()), 201)["id"]
    job = "/v1/jobs/" + fit(client, PRICES | {"dataset": dataset, "graph": MAP, "shared": ["sqft"]})["id"]
    first = sales().row(0, named=True)
    values = {"lat": first["lat"] + 0.001, "long": first["long"], "sqft": 900, "kind": "house"}
    [one] = ok(client.post(f"{job}/predict?explain=true", json={"nodes": [{"values": values}]}))[
        "predictions"
    ]
    assert sum(one["contributions"].values()) == pytest.approx(np.log(one["prediction"]))
    nearest = one["neighbors"][0]
    assert (nearest["distance"], nearest["target"]) == pytest.approx((0.1112, first["price"]), rel=1e-3)
    answer = client.post(f"{job}/predict?explain=true&format=csv", content=listings().write_csv())
    table = pl.read_csv(io.BytesIO(answer.content))
    assert total(table) == pytest.approx(np.log(table["prediction"]))
    items = ok(client.get(f"{job}/importance"))["items"]
    assert (items[0]["column"], items[0]["knots"][0]) == ("sqft", sales()["sqft"].min())
    listed = pl.read_csv(client.get(f"{job}/importance?format=csv").content)
    assert listed["column"].to_list() == [each["column"] for each in items]


def test_polygons_in_degrees_do_not_turn_a_map_in_meters_into_degrees():
    square = "SRID=4326;POLYGON ((0 0, 1 0, 1 1, 0 0))"
    table = pl.DataFrame({"east": [5e5, 6e5], "north": 4.1e6, "shape": square, "v": [1.0, 2.0]})
    model = netlasso.fit(table, {"x": "east", "y": "north"}, target="v", lambda_=0.1)
    answer = model.predict_one({"east": 500_300, "north": 4_100_400}, explain=True)
    assert answer["neighbors"][0]["distance"] == pytest.approx(500)
