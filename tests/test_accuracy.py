"""The accuracy benchmark, on small generated tables."""

from dataclasses import asdict, replace

import cvxpy as cp
import numpy as np
import polars as pl
import pytest

from benchmarks.__main__ import main
from benchmarks.accuracy import harmonic, records, report
from benchmarks.accuracy.cases import CASES, GPBOOST, LIGHTGBM, NAMES, SPLITS, Case
from benchmarks.accuracy.records import Record, Trial
from benchmarks.accuracy.running import measure
from benchmarks.accuracy.tasks import Task
from benchmarks.graphs import nearest_neighbors
from benchmarks.results import write_entry

N_ROWS = 300


def two_districts(seed=0):
    """Points in a square, and which of them are in its dear half."""
    rng = np.random.default_rng(seed)
    places = rng.uniform(size=(N_ROWS, 2))
    return rng, places, places[:, 0] > 0.5


def houses():
    rng, places, is_dear = two_districts()
    size, kind = rng.uniform(50, 200, N_ROWS), rng.choice(["flat", "house"], N_ROWS)
    price = size * np.exp(7 + is_dear + 0.3 * (kind == "house") + rng.normal(0, 0.1, N_ROWS))
    table = pl.DataFrame(
        {"lat": places[:, 0], "long": places[:, 1], "size": size, "kind": kind, "price": price}
    )
    spec = {"graph": {"latitude": "lat", "longitude": "long"}, "target": "price", "transform": "log"}
    return Task(table.cast(pl.String), spec | {"features": ["size", "kind"]}, categories=("kind",))


def network(has_classes=False):
    """The last ten rows have no edges."""
    rng, places, is_dear = two_districts()
    edges = nearest_neighbors(places[:-10], 5)
    labels = is_dear * 3 if has_classes else is_dear + rng.normal(0, 0.1, N_ROWS)
    return Task(
        pl.DataFrame({"id": range(N_ROWS), "y": labels}).cast(pl.String),
        {"target": "y", "loss": "logistic" if has_classes else "squared"},
        pl.DataFrame({"source": edges.source, "target": edges.target}).cast(pl.String),
    )


def constant(task, labeled):
    return np.full((~labeled).sum(), np.nan)


def test_harmonic_propagation_minimizes_the_energy():
    task = network()
    labeled = task.split(30, 0, 0)
    source, target = task.edges.cast(int).to_numpy().T
    x = cp.Variable(N_ROWS)
    energy = cp.Minimize(cp.sum_squares(x[source] - x[target]))
    cp.Problem(energy, [x[labeled] == task.truth[labeled]]).solve(cp.CLARABEL)
    expected = np.where(np.arange(N_ROWS) < N_ROWS - 10, x.value, np.nan)[~labeled]

    untidy = replace(task, edges=pl.concat([task.edges, task.edges[:50]]))
    assert harmonic.propagate(untidy, labeled) == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_a_missing_prediction_is_the_best_constant_of_the_labels():
    table, labeled = pl.DataFrame({"y": ["1", "1", "4", "1", "4"]}), np.arange(5) < 3
    predictions = np.array([np.nan, 1])
    assert Task(table, {"target": "y"}).error(labeled, predictions) == (1 + 9) / 2
    assert Task(table, {"target": "y", "loss": "logistic"}).error(labeled, predictions) == 1 / 2


def test_new_listings_are_scored_through_the_api(stack):
    [trial] = measure(Case("", "", houses, {"constant": constant}), houses(), stack.url, 0, 1, [])
    assert 0.005 < trial.error < trial.peer_errors["constant"] / 4  # The noise alone gives 0.01.
    assert 0.7 < trial.coverage <= 1


@pytest.mark.thorough
@pytest.mark.parametrize("has_classes", [False, True])
def test_hidden_labels_are_scored_through_the_api(stack, has_classes):
    case = Case("", "", network, {"harmonic": harmonic.propagate}, labeled_percent=50)
    [trial] = measure(case, network(has_classes), stack.url, 0, 1, [])
    for error in (trial.error, trial.peer_errors["harmonic"]):
        assert 0.005 < error < 0.12
    assert (trial.coverage is None) == has_classes


def test_the_auc_counts_the_pairs_that_are_in_order():
    task = Task(pl.DataFrame({"y": list("00101")}), {"target": "y", "loss": "logistic"}, is_ranked=True)
    assert task.error(np.arange(5) < 1, np.array([0.1, 0.2, 0.3, 0.4])) == 1 / 4


@pytest.mark.parametrize(
    ("change", "misses"),
    [({}, 0), ({"error": 0.95}, 1), ({"error": 1.01}, 7), ({"coverage": 0.87}, 6), ({"job_seconds": 13}, 3)],
)
def test_verdicts_follow_from_the_stored_figures(tmp_path, change, misses):
    first = Trial(0.89, 0.9, {"boost": True}, 10, {LIGHTGBM: 1, GPBOOST: 2}, {LIGHTGBM: 4, GPBOOST: 200})
    later = replace(first, peer_errors={LIGHTGBM: 1}, peer_seconds={LIGHTGBM: 4})
    trials = [replace(each, **change) for each in [first] + [later] * (SPLITS - 1)]
    file, docs = tmp_path / "results.json", tmp_path / "page.md"
    for name in NAMES[:6]:
        write_entry(file, name, asdict(Record(0, "a machine", trials)))
    docs.write_text("before\n<!-- results: written by make bench -->\nstale\n<!-- end of results -->\nafter")
    report.write(records.load(file), docs)

    text = docs.read_text()
    assert (text.count("**missed**"), text.count(" met ")) == (misses, 20 - misses)
    assert text.count("1 of 5 splits") == 6
    assert "stale" not in text
    assert CASES[-1].name in text  # As not run.
    with pytest.raises(SystemExit, match="5 splits"):
        report.write({NAMES[0]: Record(0, "a machine", [first])}, docs)


def test_each_case_can_be_named_alone_and_is_skipped_without_data(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("NETLASSO_DATA", raising=False)
    for name in NAMES:
        main([name, "--results", str(tmp_path / "results.json")])
        [line] = capsys.readouterr().out.strip().splitlines()
        assert f"{name}: skipped" in line
