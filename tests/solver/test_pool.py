"""Pieces of work on threads and helpers."""

import random
import threading

import numpy as np
import pytest

from solver import Columns, Study, select
from solver.solving.executor import News, Piece, Pool
from tests.solver.test_selection import posed, town


class Unreliable:
    """Takes what is offered, and then finishes it, sits on it, or drops it."""

    def __init__(self, work, seed):
        self.work, self.random, self.offered, self.n_finished = work, random.Random(seed), [], 0

    def offer(self, pieces):
        self.offered = list(pieces)

    def look(self):
        fates = {piece: self.random.choice(["finished", "taken", "waiting"]) for piece in self.offered}
        finished = {piece: self.work(piece, bool) for piece, fate in fates.items() if fate == "finished"}
        self.n_finished += len(finished)
        return News(finished, [piece for piece, fate in fates.items() if fate == "taken"], room=3)


@pytest.mark.parametrize("seed", range(2))
def test_helpers_change_nothing_but_the_speed(seed):
    points, values, target = town(seed, 300)

    def study(threads):
        problem, neighbors = posed(points, values, target)
        return Study(problem, columns=Columns(values), neighbors=neighbors, threads=threads)

    helpers = Unreliable(study(1).work, seed)
    alone, helped = select(study(1)), select(study(2), helpers=helpers)
    assert helpers.n_finished > 0
    assert helpers.offered == []
    assert (helped.curve, helped.baselines, helped.ridge) == (alone.curve, alone.baselines, alone.ridge)
    assert np.array_equal(helped.shared.offset(values), alone.shared.offset(values))


def test_a_wrong_guess_is_stopped_and_its_error_is_not_raised():
    guessing, stopped = threading.Event(), threading.Event()

    def work(piece, is_abandoned):
        if piece.name == "guess":
            guessing.set()
            while not is_abandoned():
                stopped.wait(0.001)
            stopped.set()
        if piece.name in ("guess", "bad"):
            raise ValueError(piece.name)
        assert (guessing if piece.name == "first" else stopped).wait(30)
        return {"name": piece.name}

    with Pool(work, threads=2) as pool:
        assert pool.gather([Piece("first", ())], lambda: [Piece("guess", ())]) == [{"name": "first"}]
        assert pool.gather([Piece("second", ())]) == [{"name": "second"}]
        with pytest.raises(ValueError, match="bad"):
            pool.gather([Piece("bad", ())])
