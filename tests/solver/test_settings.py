"""One settings object for every entry point, and the small helpers exported beside it."""

import numpy as np
import pytest

import solver
from solver import Problem, ProblemError, Rows, Settings, Study, linear_predictions
from solver.kernels import jit
from tests.solver.problems import chain

PROBLEM = Problem(chain(20), Rows(np.arange(20), np.sin(np.arange(20))))


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: solver.solve(PROBLEM, 0.5, method="primal_dual", **options),
        lambda **options: list(solver.path(PROBLEM, n_points=3, **options))[-1],
        lambda **options: solver.solve_for_clusters(PROBLEM, 3, **options),
        lambda **options: solver.select(Study(PROBLEM, **options)),
    ],
    ids=["solve", "path", "solve_for_clusters", "select"],
)
def test_a_keyword_overrides_its_field(call):
    settings = Settings(time_limit=0.0, threads=1)
    assert call(settings=settings).stop_reason == "time_limit"
    assert call(settings=settings, time_limit=None).stop_reason == "converged"
    with pytest.raises(TypeError, match="tolerence"):
        call(settings=settings, tolerence=0.1)


def test_the_critical_lambda_takes_settings():
    with pytest.raises(TimeoutError):
        solver.critical_lambda(PROBLEM, settings=Settings(time_limit=0.0))


@pytest.mark.parametrize(("name", "value"), [("method", "newton"), ("tolerance", 0.0), ("threads", 0)])
def test_bad_settings_are_named(name, value):
    with pytest.raises(ProblemError, match=name):
        Settings(**{name: value})


def test_a_row_is_scored_for_each_output():
    x, features = np.array([[1.0, 2.0, 3.0, 4.0]]), np.array([[10.0]])
    assert linear_predictions(x, features, np.array([[0.5, 0.0]])).tolist() == [[12.5, 34.0]]
    assert linear_predictions(x, np.empty((1, 0)), None).tolist() == x.tolist()
    assert linear_predictions(x[:0], features[:0], None).shape == (0, 2)
    with pytest.raises(ProblemError, match="do not fit"):
        linear_predictions(x, np.ones((1, 2)), None)


def test_warming_up_marks_the_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(jit, "_marker", lambda: tmp_path / "marker")
    assert not solver.is_compiled()
    solver.warm_up()
    assert solver.is_compiled()
