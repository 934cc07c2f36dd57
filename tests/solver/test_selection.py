"""Choosing lambda and the rest on held-out labels."""

from dataclasses import replace

import numpy as np
import pytest

import solver
from solver import Columns, NeighborIndex, Neighbors, Problem, Rows, Study, fit_shared, select, solve
from solver.selection.fold import Candidate, Fold
from solver.selection.folds import Folding, Holdout, Scheme
from solver.solving.run import Run
from tests.solver.problems import LOSSES, chain, labels_for


def choose(problem, **options):
    return select(Study(problem, **options))


def town(seed, n, loss="squared", place=1.0):
    """Places in four districts, a curved effect of one column, and labels."""
    random = np.random.default_rng(seed)
    points, values = random.random((n, 2)), random.uniform(-2, 2, (n, 2))
    district = (points > 0.5) @ [1, 2]
    z = place * np.array([[-2, 1, 1], [2, -1, 0], [1, 0, -2], [-1, 2, 0]])[district] + np.cos(
        2 * values[:, :1]
    )
    return points, values, labels_for(loss, random, z if loss == "softmax" else z[:, :1])


def build_problem(points, values, target, loss="squared"):
    neighbors = Neighbors.of(NeighborIndex(points, "euclidean"), 10, spare=10)
    rows = Rows(np.arange(len(points)), target, values)
    return Problem(neighbors.graph(), rows, LOSSES[loss], ridge=0.01), neighbors


@pytest.mark.thorough
@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_beats_the_global_model(loss):
    points, values, target = town(0, 600, loss)
    problem, neighbors = build_problem(points, values, target, loss)
    choice = choose(problem, columns=Columns(values), neighbors=neighbors)
    assert (choice.scheme, choice.n_held_out, choice.graph_helps) == ("new_nodes", 600, True)
    assert choice.score < 0.9 * choice.baselines["global"]
    assert choice.score <= min(choice.baselines.values())
    assert choice.score <= dict(choice.curve)[choice.lam] <= 1.001 * min(dict(choice.curve).values())
    assert (choice.interval is None) == (loss in ("hinge", "logistic", "softmax"))


def test_the_score_and_the_interval_hold_on_new_places():
    points, values, target = town(1, 6000)
    old, new = slice(2000), slice(2000, None)
    problem, neighbors = build_problem(points[old], values[old], target[old])
    choice = select(Study(problem, columns=Columns(values[old]), neighbors=neighbors), tune_slope_scale=False)
    offset = choice.shared.offset(values)
    final = replace(
        problem, rows=Rows(problem.rows.node, target[old], values[old], offset[old]), ridge=choice.ridge
    )
    nearest, distance = NeighborIndex(points[old], "euclidean").query(points[new], 10)
    weights = 1 / (1 + distance.ravel() / neighbors.scale)
    x, _ = solver.weber(solve(final, choice.lam).x, np.arange(4001) * 10, nearest.ravel(), weights)
    prediction = (x[:, :-1] * values[new]).sum(axis=1, keepdims=True) + x[:, -1:] + offset[new]
    lower, upper = choice.interval.around(prediction)
    assert np.mean((lower <= target[new]) & (target[new] <= upper)) == pytest.approx(0.9, abs=0.02)
    assert np.mean((prediction - target[new]) ** 2) == pytest.approx(choice.score, rel=0.2)


def test_says_when_the_graph_does_not_help():
    points, values, target = town(2, 1000, place=0.0)
    problem, neighbors = build_problem(points, values, target)
    choice = choose(problem, columns=Columns(values), neighbors=neighbors)
    assert not choice.graph_helps
    assert choice.score < 1.03 * choice.baselines["global"] < choice.baselines["local"]


@pytest.mark.parametrize("scheme", [Scheme.new_nodes, Scheme.hidden_labels])
def test_held_out_labels_change_no_prediction(scheme):
    points, values, target = town(3, 400)
    problem, neighbors = build_problem(points, values, target)
    split = Folding(problem, None, neighbors if scheme == Scheme.new_nodes else None, Holdout()).split(0)
    spoiled = target.copy()
    spoiled[split.held] = 1e6
    predictions = []
    for each in (problem, build_problem(points, values, spoiled)[0]):
        fold = Fold(each, split, Columns(values), Run(each, solver.Settings()))
        overall = fold.predict_globally(True, True, None, bool)
        effects = fit_shared(fold.plain, Columns(values[split.kept])).offset(values)
        fit = fold.predict(Candidate(solver.L2(), 0.5, 0.01), effects, 0.3, bool)
        predictions.append(np.hstack([fit, overall, fold.neighbor_mean()]))
    assert np.array_equal(*predictions)
    ends = np.append(split.graph.source, split.graph.target)
    assert np.isin(split.held, ends).any() == (scheme != Scheme.new_nodes)


def test_nodes_with_many_rows_get_slopes_of_their_own():
    random = np.random.default_rng(4)
    node, features = np.repeat(np.arange(60), 8), random.normal(size=(480, 3))
    target = (features * np.array([[1, 0, 2], [-1, 1, -2]])[node // 30]).sum(axis=1) + random.normal(size=480)
    choice = choose(Problem(chain(60), Rows(node, target, features)), columns=Columns(features))
    assert choice.scheme == "held_out_rows"
    assert choice.slope_scale > 0
    assert choice.score < 1.35 < choice.baselines["local"] < choice.baselines["global"]


@pytest.mark.parametrize(("signal", "expected"), [("steps", solver.L2()), ("wave", solver.Laplacian())])
def test_the_penalty_follows_the_signal(signal, expected):
    random = np.random.default_rng(5)
    node = np.flatnonzero(random.random(3000) < 0.7)
    truth = node // 150 % 2 * 4.0 if signal == "steps" else np.sin(node / 15)
    problem = Problem(chain(3000), Rows(node, truth + 0.7 * random.normal(size=len(node))))
    choice = choose(problem, penalties=[solver.L2(), solver.Laplacian()])
    assert (choice.scheme, choice.penalty) == ("hidden_labels", expected)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_choice_follows_the_units(scale):
    points, values, target = town(6, 500)
    plain, scaled = (
        choose(build_problem(points, values, labels)[0], columns=Columns(values))
        for labels in (target, scale * target)
    )
    assert scaled.lam == pytest.approx(scale * plain.lam, rel=0.02)
    assert scaled.score == pytest.approx(scale**2 * plain.score, rel=0.01)


def test_the_rows_own_offset_is_kept():
    points, values, target = town(9, 300)
    problem, neighbors = build_problem(points, values, target)
    offset = np.random.default_rng(9).normal(0, 50, (300, 1))
    shifted = replace(problem, rows=Rows(problem.rows.node, target.reshape(-1, 1) + offset, values, offset))
    plain, kept = (choose(each, columns=Columns(values), neighbors=neighbors) for each in (problem, shifted))
    assert kept.score == pytest.approx(plain.score, rel=0.05)


def test_many_columns_and_few_classified_rows_beat_a_guess():
    random = np.random.default_rng(10)
    values = random.normal(size=(120, 32))
    classes = (0.3 * values @ random.normal(size=(32, 6)) + random.gumbel(size=(120, 6))).argmax(axis=1)
    problem = Problem(chain(120), Rows(np.arange(120), classes), solver.Logistic(6))
    assert choose(problem, columns=Columns(values)).baselines["global"] < 5 / 6


def test_equal_labels_a_cancel_and_too_few_labels():
    equal = Problem(chain(30), Rows(np.arange(0, 30, 2), np.full(15, 3.0)))
    assert (choose(equal).score, choose(equal).graph_helps) == (0, False)
    problem, _ = build_problem(*town(7, 300))
    assert choose(problem, callback=lambda progress: progress.fraction > 0.2).stop_reason == "cancelled"
    assert choose(problem, callback=lambda _: True).lam > 0
    with pytest.raises(solver.ProblemError, match="needs 10 labeled rows; there are 2"):
        choose(Problem(chain(3), Rows([0, 2], [0, 1])))


def test_shared_effects_that_only_fit_noise_are_dropped():
    random = np.random.default_rng(8)
    values = random.normal(size=(20, 6))
    problem, neighbors = build_problem(
        random.random((20, 2)), values, random.integers(2, size=20), "logistic"
    )
    choice = choose(problem, columns=Columns(values), neighbors=neighbors)
    assert choice.score <= 1.001 * choose(problem, neighbors=neighbors).score
    assert choice.shared is None


@pytest.mark.parametrize("loss", ["squared", "logistic", "hinge", "poisson"])
@pytest.mark.parametrize("local_slope", [0.0, 0.7])
def test_slopes_are_tried_only_where_the_labels_show_them(loss, local_slope):
    random = np.random.default_rng(3)
    points, values = random.random((2500, 2)), random.normal(size=(2500, 6))
    values[:, 5] += 2 * points[:, 1]
    north, east = np.sign(points - 0.5).T
    z = 0.7 * north + 0.3 * values[:, 1] + local_slope * east * values[:, 0]
    problem, neighbors = build_problem(points, values, labels_for(loss, random, z[:, None]), loss)
    study = Study(problem, columns=Columns(values), neighbors=neighbors)
    fold = study.folds[0]
    effects = fit_shared(fold.plain, Columns(values[fold.kept])).offset(values)
    assert fold.shows_local_slopes(effects) == (local_slope > 0)
    if loss == "squared":
        assert (select(study).slope_scale > 0) == (local_slope > 0)
