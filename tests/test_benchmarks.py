"""The benchmark's judge, generators and verdicts."""

import math

import numpy as np
import pytest

from benchmarks import page, results
from benchmarks.__main__ import CASES, NAMES, main
from benchmarks.adapters.conic import model
from benchmarks.adapters.netlasso import problem_of
from benchmarks.cases import PATHS, RACES, SCALING, Case
from benchmarks.evaluator import objective
from benchmarks.figures import Figure
from benchmarks.graphs import FAMILIES, simple_edges
from benchmarks.interfaces import command as interfaces
from benchmarks.kinds import CLUSTERING, OTHER_LOSSES, REGRESSION, SCALAR
from benchmarks.paths import COLD, GIVEN, WHOLE, path_name, path_times
from benchmarks.reproduce import blocks
from benchmarks.reproduce.__main__ import main as reproduce
from benchmarks.results import Attempt, Record
from benchmarks.scoring import compare
from benchmarks.service import model as model_file
from benchmarks.service import predict
from solver import solve

SMALL_CASES = [
    *(
        Case(kind, "weighted", 60, size, 50, 0.3)
        for kind, size in [(SCALAR, 1), (CLUSTERING, 3), (REGRESSION, 3)]
    ),
    *(case._replace(n_nodes=100) for case in RACES if case.kind is OTHER_LOSSES),
    RACES[-1]._replace(n_nodes=100, n_parameters=5),
]


@pytest.mark.parametrize("case", SMALL_CASES, ids=lambda case: case.name)
def test_the_evaluator_cvxpy_and_netlasso_state_one_objective(case):
    instance = case.instance(seed=0)
    problem, x = model(instance)
    x.value = np.random.default_rng(0).normal(size=x.shape)
    assert objective(instance, x.value) == pytest.approx(problem.objective.value, rel=1e-12)
    solution = solve(problem_of(instance), instance.lam, tolerance=1e-3)
    assert objective(instance, solution.x) == pytest.approx(solution.objective, rel=1e-9)


@pytest.mark.parametrize("graph", [*FAMILIES, "moons"])
def test_generators_are_seeded_simple_and_shuffled(graph):
    case = Case(CLUSTERING, graph, 1000, 2, 10, 1)
    first, again, other = (case.instance(seed) for seed in (0, 0, 1))
    assert all(np.array_equal(value, getattr(again, name)) for name, value in vars(first).items())
    assert not np.array_equal(first.labels, other.labels)
    assert len(simple_edges(1000, first.source, first.target).source) == first.n_edges
    assert len(set(first.node)) == 100
    assert np.abs(first.source - first.target).mean() > 250


def test_case_names_are_distinct():
    assert len(CASES) == len(RACES) + len(PATHS) + len(SCALING)


@pytest.mark.parametrize(
    ("peer", "verdict"),
    [
        ([Attempt({}, 1, objective=1.001), Attempt({}, 6, objective=1)], "met"),
        ([Attempt({}, 4, objective=1)], "missed"),
        ([Attempt({}, 1, objective=1.001)], "met"),
        ([Attempt({}, 6, stopped=True)], "met"),
        ([Attempt({}, 4, stopped=True)], "undecided"),
        ([Attempt({}, failure="out of memory")], "undecided"),
        ([], "undecided"),
    ],
)
def test_verdicts_against_a_target_of_five(peer, verdict):
    ours = [Attempt({"tolerance": 1e-4}, 0.1, objective=1), Attempt({"tolerance": 1e-6}, 1, objective=1)]
    record = Record(0, 1, "", n_nodes=10_000, attempts={"netlasso": ours, "cut-pursuit": peer})
    assert [comparison.verdict for comparison in compare(record, SCALAR)] == [verdict]


def test_only_a_peer_with_one_thread_is_compared_with_one_of_ours():
    seconds = {"netlasso": 1, "netlasso, 1 thread": 2, "cut-pursuit": 6, "Chambolle-Darbon": 8}
    attempts = {name: [Attempt({"tolerance": 1e-6}, time, objective=1)] for name, time in seconds.items()}
    comparisons = compare(Record(0, 2, "", n_nodes=10_000, attempts=attempts), SCALAR)
    assert [(each.ratio, each.ratio_on_one_thread) for each in comparisons] == [(6, None), (8, 4)]


@pytest.mark.thorough
def test_a_race_is_stored_and_a_retimed_one_is_kept_from_the_docs(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(CASES, NAMES[0], Case(REGRESSION, "grid", 100, 2, 100, 1))
    monkeypatch.delenv("NETLASSO_DATA", raising=False)
    file = tmp_path / "results.json"
    arguments = [NAMES[0], "*sacramento", "--results", str(file), "--threads", "1"]

    main(arguments)
    assert "skipped, because NETLASSO_DATA is not set" in capsys.readouterr().out
    raced = results.load(file)[NAMES[0]]
    [comparison] = compare(raced, REGRESSION)
    assert comparison.ours.outcome == comparison.theirs.outcome == "reached"

    main([*arguments, "--no-peers"])
    assert results.load(file)[NAMES[0]].attempts["Clarabel"] == raced.attempts["Clarabel"]
    with pytest.raises(SystemExit, match="not timed beside their peers"):
        page.write(results.load(file), NAMES, tmp_path / "performance.md")


@pytest.mark.thorough
def test_a_path_counts_only_if_every_point_is_accurate(tmp_path, monkeypatch, capsys):
    name, file = path_name(PATHS[0]), tmp_path / "results.json"
    monkeypatch.setitem(CASES, name, PATHS[0]._replace(n_nodes=100))
    monkeypatch.setattr("benchmarks.__main__.path_name", lambda case: name)
    main([name, "--results", str(file), "--threads", "1"])
    assert "### Paths" in capsys.readouterr().out

    record = results.load(file)[name]
    assert len(record.attempts[WHOLE][0].lambdas) == 30
    assert record.attempts[COLD][0].lambdas == record.attempts[WHOLE][0].lambdas
    assert max(path_times(record)) < math.inf
    for run in record.attempts[GIVEN]:
        run.objectives[7] *= 1.00001
    assert path_times(record).given == math.inf


@pytest.mark.thorough
def test_predict_is_timed_in_every_form_beside_the_bare_application(stack, monkeypatch):
    monkeypatch.setattr(predict, "N_NODES", 200)
    monkeypatch.setattr(predict, "BATCH_ROWS", 90)
    names = "".join(figure.what for figure in predict.measure_at(stack.url, seed=0))
    assert (names.count("one node, "), names.count("90 rows of ")) == (3, 6)


@pytest.mark.thorough
def test_a_jobs_model_is_timed_and_predicts_as_the_librarys(stack, client):
    jobs = client.get("/v1/jobs").json()
    *_, difference = model_file.measure_at(stack.url, seed=0, n_houses=200)
    assert difference.cells()[-1] == "at most 0: met"
    assert client.get("/v1/jobs").json() == jobs


@pytest.mark.parametrize(
    ("figure", "verdict"),
    [
        (Figure("", 16, "ms", 2, at_most=8), "at most 8x: met"),
        (Figure("", 3, "s", 2, at_least=1.6), "at least 1.6x: **missed**"),
        (Figure("", 1e-16, "", at_most=0), "at most 0: **missed**"),
        (Figure("", math.nan, "", at_most=0), "at most 0: **missed**"),
        (Figure("", 1, "MB"), ""),
    ],
)
def test_a_target_bounds_the_ratio_or_else_the_value(figure, verdict):
    assert figure.cells()[-1] == verdict


@pytest.mark.thorough
def test_every_feature_is_timed_through_every_interface(stack, monkeypatch):
    monkeypatch.setattr(interfaces, "_MOST_RUNS", 1)
    monkeypatch.setattr(interfaces, "_FITS", dict(list(interfaces._FITS.items())[-3:]))
    rows = interfaces.measure(stack.url, n_nodes=60, seed=0)
    assert [sum(map(bool, row[2:])) for row in rows] == [4, 4, 4, 3, 4, 4, 4]


def test_reproduce_reports_skips_and_misses_and_leaves_nothing_behind(stack, client, monkeypatch, capsys):
    monkeypatch.delenv("NETLASSO_DATA", raising=False)
    monkeypatch.setattr(blocks, "SEEDS", [0])
    monkeypatch.setattr(blocks, "ACROSS", (0.03, 0.002))
    datasets = client.get("/v1/datasets").json()

    assert reproduce(["housing", "blocks", "--url", stack.url]) == 0
    assert "housing: skipped, because NETLASSO_DATA is not set" in capsys.readouterr().out

    monkeypatch.setattr(blocks, "ACROSS", (0.002, 0.03))
    assert reproduce(["blocks", "--url", stack.url]) == 1
    assert "missed" in capsys.readouterr().out
    assert client.get("/v1/datasets").json() == datasets


@pytest.mark.thorough
@pytest.mark.usefixtures("data_dir")
def test_the_events_of_the_paper_are_reproduced(stack, capsys):
    assert reproduce(["events", "--url", stack.url]) == 0
    assert capsys.readouterr().out.count("| met") == 6
