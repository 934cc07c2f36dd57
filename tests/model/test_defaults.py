"""A default fit on tables as they come: its score, its interval, its graph and its penalty."""

import numpy as np
import polars as pl
import pytest
from scipy import ndimage

import netlasso
from tests.model.test_guards import dated, fit
from tests.model.towns import MAP, town


def codes(model):
    return {warning.code for warning in model.result.warnings}


def error(model, sales):
    return ((model.predict(sales.drop("id"))["prediction"] - sales["price"]) ** 2).mean() ** 0.5


def covers(found, truth):
    return pl.Series(truth).is_between(found["interval.lower"], found["interval.upper"]).to_numpy()


def raster(side, seed=0):
    random = np.random.default_rng(seed)
    field, clouds = (ndimage.gaussian_filter(random.normal(size=(side, side)), 3).ravel() for _ in range(2))
    x, y = np.indices((side, side)).reshape(2, -1)
    truth = 2 * field / field.std() + 0.3 * random.normal(size=side**2)
    return pl.DataFrame({"x": x, "y": y}), truth, clouds > np.quantile(clouds, 0.7)


@pytest.mark.parametrize(("times", "ids"), [(2, []), (4, ["id"])])
def test_copies_share_a_fold(times, ids):
    model, new = fit(pl.concat([town(400)] * times).drop(ids)), town(2000, seed=1)
    assert model.result.validation.scheme == "new_nodes"
    assert "repeated_rows" in codes(model)
    assert model.result.validation.score**0.5 == pytest.approx(error(model, new), rel=0.2)
    assert 0.85 <= covers(model.predict(new.drop("id")), new["price"]).mean() <= 0.95


def test_labels_missing_in_patches_are_validated_in_patches():
    cells, truth, is_clouded = raster(60)
    model = netlasso.fit(cells.with_columns(z=np.where(is_clouded, np.nan, truth)), {"x": "x", "y": "y"})
    found = model.rows().filter(is_clouded)
    assert model.result.validation.holdout == "patches"
    true_error = ((found["prediction"] - truth[is_clouded]) ** 2).mean() ** 0.5
    assert model.result.validation.score**0.5 == pytest.approx(true_error, rel=0.2)
    assert 0.85 <= covers(found, truth[is_clouded]).mean() <= 0.96


def test_the_holdout_is_by_time_or_by_group():
    sales = dated(300, 900, 0.3).with_columns(block=(pl.col("lat") * 25).floor())
    spec = {"transform": "log", "features": ["sqft", "kind"]}
    usual, by_time, by_group = (
        fit(sales, holdout=each, **spec).result.validation
        for each in (None, {"time": "sold"}, {"group": "block"})
    )
    assert [each.holdout for each in (usual, by_time, by_group)] == ["random", "time", "group"]
    assert by_time.n_held_out == pytest.approx(90, abs=3)
    assert by_time.score > 1.5 * usual.score < 1.5 * by_group.score
    unsold = sales.with_columns(price=pl.when(pl.col("sold").dt.year() < 2022).then("price"))
    assert fit(unsold, features=["sqft", "sold"]).result.validation.holdout == "time"
    for holdout, words in [
        ({"time": "kind"}, "dates or numbers"),
        ({"group": "street"}, "no column 'street'"),
    ]:
        with pytest.raises(netlasso.Invalid, match=words):
            fit(sales, holdout=holdout)


def test_the_interval_follows_the_noise():
    def noisy(n, seed):
        noise = pl.when(pl.col("long") > -122.3).then(4).otherwise(1) * np.random.default_rng(seed).normal(
            size=n
        )
        return town(n, seed).with_columns(price=pl.col("sqft") / 100 + noise)

    new = noisy(4000, 1)
    is_covered = covers(fit(noisy(1500, 0)).predict(new.drop("id")), new["price"])
    for side in (new["long"] > -122.3, new["long"] <= -122.3):
        assert 0.85 <= is_covered[side].mean() <= 0.95


def test_smooth_labels_get_smoothing_and_still_clusters():
    cells, truth, _ = raster(30)
    table = cells.with_columns(z=np.where(np.random.default_rng(1).random(900) < 0.3, truth, np.nan))
    model, fused = (netlasso.fit(table, {"x": "x", "y": "y"}, penalty=each) for each in (None, "l2"))
    assert (model.resolved["penalty"], model.state) == ("elastic", "succeeded")
    assert model.result.validation.score < fused.result.validation.score
    assert model.nodes()["cluster"].null_count() == 0


@pytest.mark.parametrize("seed", range(4))
def test_no_baseline_beats_the_model_and_resolved_repeats_it(seed):
    random = np.random.default_rng(seed)
    pairs = pl.DataFrame({"source": np.arange(0, 200, 2), "target": np.arange(1, 200, 2)})
    size = random.normal(size=200)
    price = np.where(random.random(200) < 0.8, 2 * size + random.normal(size=200), np.nan)
    table = pl.DataFrame({"id": range(200), "sqft": size, "price": price})
    model = fit(table, pairs)
    validation = model.result.validation
    assert validation.score <= min(score for _, score in validation.baselines if score is not None)
    assert "blended" in codes(model)
    assert ((model.rows()["prediction"] - 2 * size) ** 2).mean() < 0.15
    again = netlasso.fit(table, pairs, **model.resolved)
    assert again.rows()["prediction"].to_list() == pytest.approx(model.rows()["prediction"].to_list())


@pytest.mark.parametrize("names", [("east", "north"), ("a", "b")])
def test_projected_coordinates_keep_their_proportions(names):
    random = np.random.default_rng(0)
    along, across = random.uniform(0, [[20_000], [400]], (2, 400))
    price = np.sin(along / 500) + 0.1 * random.normal(size=400)
    strip = pl.DataFrame({names[0]: np.append(5e5 + along, 0), names[1]: np.append(5e6 + across, 0)})
    model = fit(strip.with_columns(price=np.append(price, 0)), {"columns": names}, features=[])
    assert model.resolved["graph"].items() >= {"x": names[0], "y": names[1]}.items()
    assert model.result.validation.score < 0.04
    assert "failed_geocodes" in codes(model)


def test_failed_geocodes_are_no_neighborhood():
    sales = town(200).with_columns(pl.when(pl.int_range(200) >= 30).then(pl.col("lat", "long")).otherwise(0))
    model = fit(sales, lambda_=1.0)
    assert "failed_geocodes" in codes(model)
    assert not model.edges()["source"].is_in(sales["id"][:30].implode()).any()
    grid = netlasso.fit(raster(6)[0].with_columns(z=pl.col("x") / 7), {"x": "x", "y": "y"}, lambda_=1.0)
    assert not codes(grid)


def test_a_tuned_graph_is_one_piece():
    tuned, given = (fit(town(150), MAP | {"k": 1}, lambda_=each) for each in ("auto", 1.0))
    assert (tuned.result.n_components, len(tuned.edges())) == (1, 149)
    assert len(given.edges()) == 150 - given.result.n_components < 140
    assert "joined_pieces" in codes(tuned)
    assert "separate_pieces" in codes(given)


@pytest.mark.parametrize("transform", ["none", "log"])
def test_sales_for_a_dollar_bend_no_neighbor(transform):
    sales, new = town(300), town(500, seed=1)
    gifts = sales.with_columns(price=pl.when(pl.int_range(300) % 40 > 0).then("price").otherwise(1))
    model = fit(gifts, transform=transform)
    assert "wild_labels" in codes(model)
    assert error(model, new) < 1.1 * error(fit(sales, transform=transform), new)
    assert model.rows()["prediction"].min() > 100_000


def test_a_small_region_of_other_labels_is_kept():
    is_marsh = (pl.col("lat") < 47.535) & (pl.col("long") < -122.365)
    model = fit(town(800).with_columns(price=pl.when(is_marsh).then(100).otherwise("price")))
    assert model.resolved["label_range"] is None


def test_labels_that_a_column_sets_apart_are_kept():
    is_tower = pl.int_range(300) % 25 == 0
    sales = town(300).with_columns(
        tower=is_tower, price=pl.col("price") * pl.when(is_tower).then(500).otherwise(1)
    )
    assert fit(sales, transform="log", features=["sqft", "tower"]).resolved["label_range"] is None


def test_rows_at_the_centers_of_postcodes_are_near_their_own():
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 10_000, (2, 20)).repeat(15, axis=1)
    sales = pl.DataFrame({"x": x, "y": y, "price": x / 100 + random.normal(size=300)})
    found = fit(sales, {"x": "x", "y": "y"}, features=[]).predict(sales.with_columns(pl.col("x") + 10))
    assert found["warnings"].list.len().sum() == 0
    assert covers(found, x / 100 + random.normal(size=300)).mean() >= 0.85
