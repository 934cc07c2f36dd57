"""Each field of the objective reaches the solver as the manual states it."""

import cvxpy as cp
import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from tests.service.jobs import CHAIN, as_csv, download, fit, items, ok, predict, refusal, submit, uploads

RNG = np.random.default_rng(0)
NODE, U, COUNT = np.repeat(np.arange(4), 5), RNG.normal(size=20), RNG.integers(1, 30, 20)
LAMBDA, RIDGE = 0.7, 0.2


@pytest.fixture(scope="module")
def counts(client):
    table = as_csv(["id", "u", "y"], zip(np.array(list("abcd"))[NODE], U, COUNT, strict=True))
    options = {"target": "y", "features": ["u"], "standardize": False, "lambda": LAMBDA, "ridge": RIDGE}
    return uploads(client, table=table) | options


def optimum(spec):
    x = cp.Variable((4, 2))
    z = cp.multiply(x[NODE, 0], U) + x[NODE, 1]
    residual, level, differences = COUNT - z, spec.get("quantile", 0.5), cp.diff(x, axis=0)
    losses = {
        "squared": cp.sum_squares(residual),
        "absolute": cp.norm1(residual),
        "huber": cp.sum(cp.huber(residual, spec.get("huber_delta", 1))),
        "quantile": cp.sum(cp.maximum(level * residual, (level - 1) * residual)),
        "poisson": cp.sum(cp.exp(z) - cp.multiply(COUNT, z) - COUNT + COUNT * np.log(COUNT))
        + 1e-6 * cp.sum_squares(x[:, 1]),
    }
    penalties = {
        "l2": cp.sum(cp.norm(differences, axis=1)),
        "l1": cp.sum(cp.abs(differences)),
        "laplacian": cp.sum_squares(differences),
    }
    total = losses[spec.get("loss", "squared")] + LAMBDA * penalties[spec.get("penalty", "l2")]
    total += RIDGE * cp.sum_squares(x[:, 0]) + spec.get("l1", 0) * cp.norm1(x[:, 0])
    total += spec.get("group", 0) * cp.sum(cp.norm(x, axis=1))
    low, high = spec.get("bounds", [None, None])
    limits = ([] if low is None else [x >= low]) + ([] if high is None else [x <= high])
    return cp.Problem(cp.Minimize(total), limits).solve(cp.CLARABEL)


@pytest.mark.parametrize(
    "change",
    [
        {"loss": "absolute"},
        {"loss": "huber", "huber_delta": 3},
        {"loss": "quantile"},
        {"loss": "quantile", "quantile": 0.9, "penalty": "l1"},
        {"loss": "poisson"},
        {"penalty": "laplacian"},
        {"l1": 4},
        {"group": 4},
        {"bounds": [-1, 12]},
        {"bounds": [0, None]},
    ],
    ids=str,
)
def test_the_objective_is_the_oracles_and_resolved_repeats_it(client, counts, change):
    job = fit(client, counts | change)
    assert job["result"]["objective"] == approx(optimum(change), rel=2e-6)
    assert 0 <= job["result"]["gap"] <= 1e-6
    assert job["resolved"]["quantile"] == change.get(
        "quantile", 0.5 if "quantile" in change.values() else None
    )
    assert items(client, fit(client, job["resolved"]), "nodes") == items(client, job, "nodes")


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"loss": "huber"}, "huber_delta", "needs it"),
        ({"huber_delta": 1}, "huber_delta", 'Only "loss": "huber"'),
        ({"loss": "absolute", "quantile": 0.3}, "quantile", 'Only "loss": "quantile"'),
        ({"loss": "quantile", "quantile": 1}, "quantile", "less than 1"),
        ({"penalty": "log"}, "epsilon", "needs it"),
        ({"epsilon": 0.1}, "epsilon", 'Only "penalty": "log"'),
        ({"loss": "poisson", "transform": "log"}, "transform", "log link"),
        ({"bounds": [2, 1]}, "bounds", "lower end first"),
        ({"bounds": [None, None]}, "bounds", "at least one end"),
        ({"bounds": [1]}, "bounds", "[low, high]"),
        ({"bounds": [1000, None], "loss": "poisson"}, "bounds", "that of 1000 is 6.908"),
        ({"loss": "poisson", "l1": 1, "loss_weight": 1e300}, "loss_weight", "to 1e50"),
        ({"l1": -1}, "l1", "greater than or equal to 0"),
        ({"penalty": "laplacian", "method": "cuts"}, "method", "cuts"),
    ],
)
def test_fields_that_do_not_go_together_are_refused(client, counts, change, field, words):
    problem = refusal(submit(client, counts | change))
    assert problem["field"] == field
    assert words in problem["detail"]


def test_poisson_predicts_the_mean_and_refuses_a_negative_count(client):
    job = fit(client, uploads(client, table="id,y\na,2\na,6\nd,10\n") | {"loss": "poisson", "lambda": 100})
    [new] = ok(predict(client, job, {"node": "b"}))["predictions"]
    for item in (*items(client, job, "nodes"), new):
        assert item["prediction"] == approx(6, rel=1e-2)
        assert item["coefficients"] == approx({"intercept": np.log(item["prediction"])})
    problem = refusal(submit(client, uploads(client, table="id,y\na,2\nd,-1\n") | {"loss": "poisson"}))
    assert (problem["column"], problem["line"]) == ("y", 3)


def test_bounds_hold_in_the_fitted_units_and_a_warning_says_so(client, counts):
    def codes(job):
        return [warning["code"] for warning in job["result"]["warnings"]]

    logs = fit(client, uploads(client, table="id,y\na,1\nd,1000\n") | {"transform": "log", "bounds": [1, 2]})
    ends = [row["prediction"] for row in items(client, logs, "rows")]
    assert (ends, codes(logs)) == (approx(np.exp([1, 2]), rel=1e-4), ["bounds_units"])
    scaled = fit(client, counts | {"standardize": True, "bounds": [50, None], "lambda": 1e3})
    [cluster] = items(client, scaled, "clusters")
    assert (cluster["coefficients"]["u"], codes(scaled)) == (approx(50 / U.std(), rel=1e-4), ["bounds_units"])
    assert codes(fit(client, uploads(client) | {"l1": 1, "bounds": [0, 1]})) == ["idle_l1"]


@pytest.mark.parametrize("options", [{}, {"transform": "log"}], ids=str)
def test_the_laplacian_interpolates_and_forms_no_clusters(client, options):
    spec = uploads(client, CHAIN + "e,f\ng,h\n", "id,y\na,1\nd,6\ng,3\n")
    job = fit(client, spec | options | {"penalty": "laplacian", "lambda": [1, 1], "tolerance": 1e-10})
    assert [job["result"]["n_clusters"], *(step["n_clusters"] for step in items(client, job, "path"))] == [
        None
    ] * 3
    # The two labels and three edges are five equal springs.
    a, d, g = np.log([1, 6, 3]) if options else (1, 6, 3)
    expected = [*np.linspace(a, d, 6)[1:-1], None, None, g, g]
    for step in (0, 1):
        nodes = items(client, job, "nodes", step=step, limit=3)
        assert [(node["coefficients"] or {}).get("intercept") for node in nodes] == approx(expected, abs=1e-3)
        assert {node["cluster"] for node in nodes} == {None}
        assert {edge["fused"] for edge in items(client, job, "edges", step=step)} == {False}
        assert (
            download(client, job, "clusters", step=step)
            == items(client, job, "nodes", step=step, cluster=0)
            == []
        )
        body = {"nodes": [{"node": "h"}, {"node": "e"}]}
        own, lost = ok(client.post(f"/v1/jobs/{job['id']}/predict?step={step}", json=body))["predictions"]
        assert (own["prediction"], own["cluster"], lost["prediction"]) == (approx(3, abs=1e-3), None, None)


@pytest.mark.parametrize(
    ("options", "placed"),
    [
        # The angle at a is over 120 degrees, which makes it the Weber point.
        ({"penalty": "l2"}, [0, 0]),
        ({"penalty": "l1"}, [0, 1]),
        ({"penalty": "laplacian"}, [1, 4 / 3]),
    ],
)
def test_a_new_node_minimizes_the_jobs_penalty(client, options, placed):
    table = "id,x,y\na,0,0\nb,-9,1\nc,12,3\n"
    job = fit(client, uploads(client, table=table) | options | {"target": ["x", "y"], "lambda": 0})
    new = {"neighbors": [{"node": name} for name in "abc"]}
    for method, expected in (({}, placed), ({"method": "mean"}, [1, 4 / 3])):
        [answer] = ok(predict(client, job, new, **method))["predictions"]
        assert list(answer["prediction"].values()) == approx(expected, abs=1e-6)


def test_the_log_penalty_keeps_a_jump_and_claims_no_gap(client):
    spec = uploads(client, table="id,y\na,0\nb,0.1\nc,10\nd,10.1\n") | {"lambda": 1}
    job = fit(client, spec | {"penalty": "log", "epsilon": 0.1})
    fitted = np.array([node["prediction"] for node in items(client, job, "nodes")])
    assert fitted == approx([0.05, 0.05, 10.05, 10.05], abs=0.03)
    value = np.sum((fitted - [0, 0.1, 10, 10.1]) ** 2) + np.log1p(np.abs(np.diff(fitted)) / 0.1).sum()
    assert job["result"]["objective"] == approx(value)
    assert [job["result"]["gap"], job["progress"]["gap"], items(client, job, "path")[0]["gap"]] == [None] * 3


@pytest.mark.parametrize(
    ("group", "objective", "n_found", "n_alarms"),
    [(2.2, 69235.7464, 30, 153), (5, 83039.4108, 29, 126), (10, 99199.5100, 25, 89)],
)
def test_events_at_the_calit2_building(client, data_dir, group, objective, n_found, n_alarms):
    folder = data_dir / "calit2"
    spec = uploads(client, (folder / "edges.csv").read_bytes(), (folder / "nodes.csv").read_bytes())
    job = fit(client, spec | {"target": ["out_resid", "in_resid"], "lambda": 6, "group": group})
    assert job["result"]["objective"] == approx(objective, rel=1e-6)
    raised = np.array(
        [sum(row["prediction"].values()) >= 0.01 for row in items(client, job, "rows", limit=10_000)]
    )
    events = pl.read_csv(folder / "events.csv").rows()
    assert sum(raised[start : end + 1].any() for start, end in events) == n_found
    assert (np.diff(raised.astype(int), prepend=0) == 1).sum() == n_alarms
