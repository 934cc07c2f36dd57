"""Subtasks on threads and helpers."""

import random
import threading

import numpy as np
import pytest

from solver import L2, Columns, Executor, Laplacian, News, Study, Subtask, select
from solver.selection.trials import Trials
from tests.solver.test_selection import build_problem, town


class Unreliable:
    """Takes what is offered, and then finishes it, sits on it, or drops it."""

    def __init__(self, work, seed):
        self.work, self.random, self.offered, self.n_finished = work, random.Random(seed), [], 0

    def offer(self, subtasks):
        self.offered = list(subtasks)

    def look(self):
        fates = {subtask: self.random.choice(["finished", "taken", "waiting"]) for subtask in self.offered}
        finished = {
            subtask: self.work(subtask, bool) for subtask, fate in fates.items() if fate == "finished"
        }
        self.n_finished += len(finished)
        return News(finished, [subtask for subtask, fate in fates.items() if fate == "taken"], room=3)


@pytest.mark.parametrize("seed", range(2))
def test_helpers_change_nothing_but_the_speed(seed):
    points, values, target = town(seed, 300)

    def study(threads):
        problem, neighbors = build_problem(points, values, target)
        return Study(problem, columns=Columns(values), neighbors=neighbors, threads=threads)

    helpers = Unreliable(study(1).work, seed)
    alone, helped = select(study(1)), select(study(2), helpers=helpers)
    assert helpers.n_finished > 0
    assert helpers.offered == []
    assert (helped.curve, helped.baselines, helped.ridge) == (alone.curve, alone.baselines, alone.ridge)
    assert np.array_equal(helped.shared.offset(values), alone.shared.offset(values))


def test_a_wrong_guess_is_stopped_and_its_error_is_not_raised():
    guessing, stopped = threading.Event(), threading.Event()

    def work(subtask, is_abandoned):
        if subtask.name == "guess":
            guessing.set()
            while not is_abandoned():
                stopped.wait(0.001)
            stopped.set()
        if subtask.name in ("guess", "bad"):
            raise ValueError(subtask.name)
        assert (guessing if subtask.name == "first" else stopped).wait(30)
        return {"name": subtask.name}

    with Executor(work, threads=2) as executor:
        assert executor.gather([Subtask("first", ())], lambda: [Subtask("guess", ())]) == [{"name": "first"}]
        assert executor.gather([Subtask("second", ())]) == [{"name": "second"}]
        with pytest.raises(ValueError, match="bad"):
            executor.gather([Subtask("bad", ())])


@pytest.mark.parametrize("penalties", [[L2()], [L2(), Laplacian()]], ids=["one", "two"])
@pytest.mark.parametrize("n_rows", [300, 600])
def test_the_search_foresees_most_of_its_trials(monkeypatch, n_rows, penalties):
    asked, forecasts, score = [], [], Trials.score

    def record(self, trial, forecast=list):
        asked.append(trial)
        forecasts.append(forecast())
        assert not set(forecasts[-1]) & set(asked)
        return score(self, trial, forecast)

    monkeypatch.setattr(Trials, "score", record)
    points, values, target = town(0, n_rows)
    problem, neighbors = build_problem(points, values, target)
    select(Study(problem, columns=Columns(values), neighbors=neighbors, penalties=penalties, threads=1))
    # A second worker takes the first trial of a forecast.
    hits = [forecast[0] in asked for forecast in forecasts[:-1]]
    assert np.mean(hits) > 0.5
