"""Shared effects and the automatic lambda, from a raw table to intervals."""

from datetime import datetime, timedelta

import numpy as np
import psycopg
import pytest
from pytest import approx  # noqa: PT013
from scipy.interpolate import RegularGridInterpolator

from tests.service.jobs import (
    WAIT,
    as_csv,
    csv_rows,
    diagnose,
    download,
    ended,
    fit,
    items,
    ok,
    predict,
    refusal,
    slow_spec,
    submit,
    until,
    uploads,
)

AUTO = {"lambda": "auto"}
FEATURES = ["sqft", "kind", "pool", "sold", "zip"]
N_LABELED = 900


def make_houses(n, rng):
    """Prices that curve in size, depend on kind and size together, and grow faster with size in the east."""
    lat, long, size = rng.uniform(47, 48, n), rng.uniform(-123, -122, n), rng.uniform(0.5, 4, n)
    kind, pool, day = rng.integers(3, size=n), rng.random(n) < 0.3, rng.integers(700, size=n)
    code, rare = rng.integers(4, size=n), rng.random((2, n)) < 0.03
    level = 12 + np.log(size) + 0.2 * (kind == 1) * (size - 2) ** 2 + 0.1 * pool + day / 3000 + 0.05 * code
    level += 0.5 * (lat > 47.5) + 0.3 * (long > -122.5) * (size - 2)
    columns = {
        "lat": lat,
        "long": long,
        "sqft": np.where(rare[0], None, 1000 * size),
        "kind": np.where(rare[1], None, np.array(["flat", "house", "=barn"])[kind]),
        "pool": pool,
        "sold": (np.datetime64("2020-01-01") + day).astype(str),
        "zip": 98000 + code,
        "price": np.exp(level + rng.normal(0, 0.1, n)),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


HOUSES = make_houses(1500, np.random.default_rng(0))


@pytest.fixture(scope="module")
def houses(client):
    rows = [house | ({} if n < N_LABELED else {"price": None}) for n, house in enumerate(HOUSES)]
    for house, row in zip(HOUSES[:N_LABELED], rows, strict=False):
        row["band"] = "low" if house["price"] < 3e5 else "mid" if house["price"] < 6e5 else "top"
    return {
        "dataset": ok(client.post("/v1/datasets", json={"rows": rows}), 201)["id"],
        "graph": {"latitude": "lat", "longitude": "long"},
        "target": "price",
        "transform": "log",
        "features": FEATURES,
        "categorical": ["zip"],
    }


@pytest.fixture(scope="module")
def tuned(client, houses):
    job = ok(client.post("/v1/jobs", json=houses, headers=WAIT), 202)
    assert job["state"] == "succeeded", job
    return job


@pytest.fixture(scope="module")
def chain(client):
    """A step along a chain, as quantities, counts and classes; and noise that ignores the chain."""
    rng, level = np.random.default_rng(1), np.repeat([0.0, 2.0, 1.0], 70)
    columns = {
        "id": range(210),
        "y": level + rng.normal(0, 0.3, 210),
        "z": rng.normal(0, 0.3, 210) - level,
        "count": rng.poisson(np.exp(1 + level)),
        "high": level + rng.normal(0, 0.3, 210) > 1.5,
        "u": rng.normal(size=210),
        "noise": rng.normal(size=210),
    }
    edges = as_csv(["source", "target"], [(n, n + d) for d in (1, 2) for n in range(210 - d)])
    return uploads(client, edges, as_csv(columns, zip(*columns.values(), strict=True))) | AUTO


def days(date):
    return (datetime.fromisoformat(date) - datetime(1970, 1, 1)) / timedelta(1)


def effect_on(effect, values, output):
    """What the manual says an effect adds, by SciPy's interpolation over the slots."""
    grid, slots = np.array(effect["values"] if output is None else effect["values"][output]), []
    for column, kind, knots in zip(effect["columns"], effect["types"], effect["knots"], strict=True):
        cell, number = values[column], {"number": float, "date": days}.get(kind)
        if number is None or cell is None:
            name = str(cell).lower()
            slots.append(knots.index(name if name in knots else None))
        else:
            slots.append(np.interp(number(cell), [*map(number, knots[:-1])], range(len(knots) - 1)))
    return RegularGridInterpolator([range(n) for n in grid.shape], grid)(slots).item()


def by_hand(job, effects, coefficients, values, output=None):
    """A row's linear prediction from nothing but what the API shows."""
    fills = {feature["name"]: feature["fill"] for feature in job["result"]["features"]}
    total = coefficients["intercept"] + sum(effect_on(effect, values, output) for effect in effects)
    for name, fill in fills.items():
        column, _, category = name.partition("=")
        cell = values[column]
        if cell is None or (category and f"{column}={cell}" not in fills):
            cell = fill
        elif category:
            cell = str(cell) == category
        total += coefficients[name] * (days(cell) if isinstance(cell, str) else cell)
    return total


def odd_rows():
    changes = [
        {},
        {"kind": "castle", "zip": 1},
        dict.fromkeys(FEATURES),
        {"sqft": 9000, "sold": "1999-01-01"},
    ]
    return [house | change for house, change in zip(HOUSES, changes, strict=False)]


@pytest.mark.parametrize(
    "options",
    [
        None,
        {"shared": [*FEATURES, "lat"], "slope_scale": 0.4},
        {"shared": ["sqft"], "slope_scale": 0, "penalty": "laplacian"},
        {"features": [], "shared": FEATURES, "interactions": False},
        {"shared": [], "standardize": False, "features": ["kind", "pool", "zip"]},
    ],
)
def test_coefficients_and_shared_effects_reproduce_every_prediction(client, houses, tuned, options):
    job = tuned if options is None else fit(client, houses | options)
    effects = items(client, job, "shared", limit=2)
    assert {column for effect in effects for column in effect["columns"]} <= set(job["resolved"]["shared"])
    assert bool(effects) == bool(job["resolved"]["shared"])
    assert job["resolved"]["interactions"] or all(len(effect["columns"]) == 1 for effect in effects)
    for step in {0, job["result"]["step"]}:
        nodes = items(client, job, "nodes", limit=10_000, step=step)[::25]
        rows = items(client, job, "rows", limit=10_000, step=step)
        for node in nodes:
            expected = np.exp(by_hand(job, effects, node["coefficients"], HOUSES[int(node["node"])]))
            assert [node["prediction"], rows[int(node["node"])]["prediction"]] == approx(
                [expected] * 2, rel=1e-9
            )
            assert node["low"] is None or node["low"] <= node["prediction"] <= node["high"]
    new = [{"neighbors": [{"node": "3"}, {"node": "7"}], "values": values} for values in odd_rows()]
    for answer, values in zip(ok(predict(client, job, *new))["predictions"], odd_rows(), strict=True):
        expected = np.exp(by_hand(job, effects, answer["coefficients"], values))
        assert answer["prediction"] == approx(expected, rel=1e-9) or "outside_range" in answer["warnings"]


def test_they_reproduce_the_probabilities_of_many_classes(client, houses):
    options = {"target": "band", "transform": "none", "features": ["pool"], "shared": ["sqft", "zip"]}
    job = fit(client, houses | options | {"lambda": 1, "tolerance": 1e-3})
    effects, classes = items(client, job, "shared"), job["result"]["classes"]
    node = ok(client.get(f"/v1/jobs/{job['id']}/nodes/5"))
    odds = np.exp([by_hand(job, effects, node["coefficients"][name], HOUSES[5], name) for name in classes])
    assert list(node["probabilities"].values()) == approx(odds / odds.sum())
    assert list(download(client, job, "shared")[0])[-3:] == [f"value.{name}" for name in classes]


def test_the_csv_of_shared_effects_has_a_row_per_cell(client, tuned):
    effects, rows = items(client, tuned, "shared"), download(client, tuned, "shared")
    assert any(len(effect["columns"]) == 2 for effect in effects)
    assert [float(row["value"]) for row in rows] == [
        v for effect in effects for v in np.ravel(effect["values"])
    ]
    assert list(rows[0]) == ["effect", "column", "knot", "column_2", "knot_2", "value"]
    assert {row["knot"] for row in rows if row["column"] == "kind"} == {"flat", "house", "'=barn", ""}


def test_the_default_job_beats_its_baselines_and_its_intervals_cover(client, tuned):
    validation = tuned["result"]["validation"]
    assert (validation["metric"], validation["scheme"]) == ("mse", "new_nodes")
    assert validation["score"] < min(validation["baselines"][name] for name in ("global", "neighbor_mean"))
    rows = items(client, tuned, "rows", limit=10_000)[N_LABELED:]
    truth = np.array([house["price"] for house in HOUSES[N_LABELED:]])
    errors = np.log([row["prediction"] for row in rows] / truth)
    assert np.mean(errors**2) == approx(validation["score"], rel=0.35)
    lower, upper = np.transpose([row["interval"] for row in rows])
    assert 0.85 < np.mean((lower <= truth) & (truth <= upper)) < 0.95


def test_the_interval_is_the_same_everywhere(client, stack, tuned):
    url = f"/v1/jobs/{tuned['id']}"
    interval = ok(client.get(f"{url}/nodes/0"))["interval"]
    asked = {"nodes": [{"node": "0", "values": HOUSES[0]}, {"neighbors": [], "values": HOUSES[0]}]}
    answer, nowhere = ok(client.post(f"{url}/predict", json=asked))["predictions"]
    assert answer["interval"] == approx(interval)
    assert np.ptp(np.log(nowhere["interval"])) > np.ptp(np.log(interval))
    scored = csv_rows(client.post(f"{url}/predict", json=asked, params={"format": "csv"}))
    for rows in (download(client, tuned, "nodes"), download(client, tuned, "rows"), scored):
        assert [float(rows[0][f"interval.{end}"]) for end in ("lower", "upper")] == approx(interval)
    assert scored[1]["warnings"] == "no_neighbors"
    with psycopg.connect(stack.database_url.replace("+psycopg", "")) as connection:
        summary = connection.execute(
            "SELECT metric, score FROM job_summaries WHERE job_id = %s", [tuned["id"]]
        )
        assert summary.fetchone() == tuple(
            tuned["result"]["validation"][name] for name in ("metric", "score")
        )
        for table in ("job_nodes", "job_rows"):
            query = f"SELECT lower_bound, upper_bound FROM {table} WHERE job_id = %s"
            assert connection.execute(f"{query} AND node = '0'", [tuned["id"]]).fetchall() == [
                tuple(interval)
            ]


def test_the_path_is_the_curve_of_scores_and_its_best_point_is_the_default(client, tuned):
    steps, result = items(client, tuned, "path"), tuned["result"]
    assert len(steps) == result["n_steps"] > 2
    assert (np.diff([step["lambda"] for step in steps]) > 0).all()
    chosen = steps[result["step"]]
    assert chosen["lambda"] == result["lambda"] == tuned["resolved"]["lambda"]
    assert chosen["score"] == result["validation"]["score"] == min(step["score"] for step in steps)
    assert chosen["gap"] <= 1e-6
    for step in steps:
        assert step["gap"] <= 1e-3
        assert len(items(client, tuned, "clusters", step=step["step"], limit=10_000)) == step["n_clusters"]


def test_submitting_resolved_gives_the_same_fit(client, tuned):
    again = fit(client, tuned["resolved"])
    assert again["resolved"] == tuned["resolved"]
    assert again["result"]["objective"] == approx(tuned["result"]["objective"], rel=1e-12)
    assert items(client, again, "shared") == items(client, tuned, "shared")
    one, other = (
        [float(row["prediction"]) for row in download(client, job, "rows")] for job in (again, tuned)
    )
    assert one == approx(other, rel=1e-9)


def test_diagnostics_examine_any_step_of_a_tuned_job(client, tuned):
    steps = items(client, tuned, "path")
    assert (
        ok(diagnose(client, tuned, {}, **WAIT), 202)["result"]["n_clusters"] == tuned["result"]["n_clusters"]
    )
    last = ok(client.post(f"/v1/jobs/{tuned['id']}/diagnostics?step={len(steps) - 1}", headers=WAIT), 202)
    assert last["result"]["n_clusters"] == steps[-1]["n_clusters"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    "options",
    [
        {"target": "y", "penalty": "auto"},
        {"target": "y", "penalty": "log", "epsilon": 1},
        {"target": "y", "loss": "absolute", "shared": ["u"]},
        {"target": "y", "loss": "huber", "huber_delta": 1, "features": ["u"], "ridge": 2, "slope_scale": 0.5},
        {"target": "y", "loss": "quantile", "quantile": 0.8, "features": ["u"], "standardize": False},
        {"target": ["y", "z"], "shared": ["u"]},
        {"target": "count", "loss": "poisson"},
        {"target": "high", "features": ["u"], "shared": []},
        {"target": "high", "loss": "hinge"},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_every_loss_is_tuned_and_keeps_what_was_given(client, chain, options):
    job = fit(client, chain | options)
    resolved, validation = job["resolved"], job["result"]["validation"]
    assert {field: value for field, value in options.items() if value != "auto"}.items() <= resolved.items()
    assert not {"auto", "None"} & {
        str(resolved[f]) for f in ("lambda", "penalty", "ridge", "slope_scale", "shared")
    }
    assert resolved["standardize"] or resolved["slope_scale"] == 1
    assert validation["score"] < validation["baselines"]["global"] / 2
    assert fit(client, resolved)["result"]["objective"] == approx(job["result"]["objective"], rel=1e-12)
    row = items(client, job, "rows")[0]
    if options["target"] == "high":
        assert "interval" not in row
    elif options["target"] == ["y", "z"]:
        assert all(low < row["prediction"][key] < high for key, (low, high) in row["interval"].items())
        assert float(download(client, job, "nodes")[0]["interval.z.upper"]) == row["interval"]["z"][1]
    else:
        assert row["interval"][0] < row["prediction"] < row["interval"][1]


def test_a_graph_that_does_not_help_is_called_out(client, chain):
    codes = [
        [warning["code"] for warning in fit(client, chain | {"target": target})["result"]["warnings"]]
        for target in ("noise", "y")
    ]
    assert codes == [["graph_did_not_help"], []]


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"penalty": "auto", "lambda": 1}, "penalty", "together with lambda"),
        ({"penalty": "auto", "method": "cuts"}, "method", "cuts"),
        ({"shared": ["uu"]}, "shared", "Did you mean 'u'?"),
        ({"shared": ["y"]}, "shared", "named twice"),
        ({"categorical": ["count"]}, "categorical", "neither `features` nor `shared`"),
        ({"slope_scale": -1}, "slope_scale", "greater than or equal to 0"),
    ],
)
def test_bad_options_are_refused(client, chain, change, field, words):
    problem = refusal(submit(client, chain | {"target": "y"} | change))
    assert problem["field"] == field
    assert words in problem["detail"]


def test_too_few_labels_ask_for_a_lambda_but_may_have_shared_effects(client):
    spec = uploads(client, table="id,u,y\na,1,0.5\nd,2,1\n")
    assert "Give `lambda`" in refusal(submit(client, spec | AUTO | {"features": ["u"]}))["detail"]
    job = fit(client, spec | {"shared": ["u"]})
    assert np.isfinite([row["prediction"] for row in items(client, job, "rows")]).all()


def test_the_search_shows_progress_and_obeys_cancel_and_the_time_limit(client):
    slow = slow_spec(client) | AUTO
    job = until(client, ok(submit(client, slow), 202), lambda job: job["progress"]["phase"] == "tuning")
    assert (job["resolved"]["lambda"], job["resolved"]["ridge"]) == ("auto", None)
    ok(client.post(f"/v1/jobs/{job['id']}/cancel"))
    assert ended(client, job)["resolved"] == job["resolved"]

    job = ok(submit(client, slow | {"time_limit": 0.01}, **WAIT), 202)
    assert (job["state"], job["result"]["stop_reason"]) == ("unconverged", "time_limit")
    assert "search_cut_short" in [warning["code"] for warning in job["result"]["warnings"]]
    assert [step["lambda"] for step in items(client, job, "path")] == [job["resolved"]["lambda"]]


@pytest.mark.parametrize(
    ("file", "latitude", "longitude", "features"),
    [
        (
            "sacramento/sales_raw.csv",
            "latitude",
            "longitude",
            ["beds", "baths", "sq__ft", "type", "sale_date"],
        ),
        pytest.param(
            "king_county/kc_house_data.csv",
            "lat",
            "long",
            ["sqft_living", "date"],
            marks=pytest.mark.thorough,
        ),
    ],
)
def test_one_request_fits_a_published_table(client, data_dir, file, latitude, longitude, features):
    dataset = ok(client.post("/v1/datasets", content=(data_dir / file).read_bytes()), 201)
    assert {column["name"]: column["type"] for column in dataset["columns"]}[features[-1]] == "date"
    graph = {"latitude": latitude, "longitude": longitude}
    spec = {"dataset": dataset["id"], "graph": graph, "target": "price", "features": features}
    job = ok(client.post("/v1/jobs", json=spec, headers=WAIT), 202)
    assert job["state"] == "succeeded", job
    validation = job["result"]["validation"]
    assert validation["score"] < min(validation["baselines"][name] for name in ("global", "neighbor_mean"))
