"""Planted breaks. A break counts as found within five points."""

from statistics import fmean

import numpy as np

import netlasso
from benchmarks.figures import Figure, timed
from benchmarks.regions import peers
from benchmarks.regions.planted import f1_of_breaks, planted_series

# Points, breaks and draws.
_CASES = [(1000, 5, 20), (10_000, 20, 10), (100_000, 100, 2), (1_000_000, 500, 1)]
_MARGIN = 5
# Beyond this, ruptures' PELT in Python takes minutes.
_MOST_FOR_PYTHON = 10_000


def measure(seed: int) -> list[Figure]:
    figures = []
    for n_points, n_breaks, n_draws in _CASES:
        runs = []
        for draw in range(100 * seed, 100 * seed + n_draws):
            table, truth = planted_series(n_points, n_breaks, draw)
            model, seconds = timed(netlasso.fit, table, {"time": "time"}, regions="auto", lambda_=10.0)
            theirs, their_seconds = timed(peers.pelt, table["label"].to_numpy(), is_compiled=True)
            true, ours = np.flatnonzero(np.diff(truth)) + 1, model.regions()["start"][1:].to_numpy()
            runs.append(
                [*(f1_of_breaks(each, true, _MARGIN) for each in (ours, theirs)), seconds, their_seconds]
            )
        score, their_score, seconds, their_seconds = map(fmean, zip(*runs, strict=True))
        what, target = f"{n_points:,} points, {n_breaks} breaks", 0.5 if n_points >= 10_000 else None
        figures.append(Figure(f"{what}: F1", score, "", their_score, "exact PELT", at_least=1))
        figures.append(Figure(f"{what}: a fit", seconds, "s", their_seconds, "PELT in C", at_most=target))
        if n_points <= _MOST_FOR_PYTHON:
            in_python = timed(peers.pelt, table["label"].to_numpy(), is_compiled=False)[1]
            figures.append(
                Figure(f"{what}: a fit", seconds, "s", in_python, "`ruptures.Pelt`", at_most=target)
            )
    return figures
