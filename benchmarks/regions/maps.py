"""Planted regions, by the adjusted Rand index."""

from statistics import fmean
from typing import Any

import polars as pl
from sklearn.metrics import adjusted_rand_score

import netlasso
from benchmarks.figures import Figure, timed
from benchmarks.regions import peers
from benchmarks.regions.planted import FEATURES, planted_map

# Shape, nodes, regions, noise, draws, and the index to reach.
_CASES = [
    ("cells", 1000, 5, 0.5, 10, 0.90),
    ("cells", 1000, 5, 1.0, 10, 0.70),
    ("cells", 5000, 9, 1.0, 4, 0.91),
    ("cells", 50_000, 12, 1.0, 1, 0.97),
    ("rings", 1000, 3, 0.5, 10, None),
    ("strips", 1000, 4, 0.5, 10, None),
]
_MOST_NODES_FOR_SKATER = 1000


def fit(table: pl.DataFrame, **spec: Any) -> netlasso.Model:
    return netlasso.fit(table, {"x": "x", "y": "y"}, target="label", features=FEATURES, **spec)


def measure(seed: int) -> list[Figure]:
    figures, draws = [], range(10 * seed, 10 * seed + 10)
    fit(planted_map("cells", 1000, 2, 1.0, 0).table, regions=2)
    for shape, n_nodes, count, noise, n_draws, least in _CASES:
        what, found = f"{n_nodes:,} nodes in {count} {shape}, noise {noise:g}", []
        for draw in draws[:n_draws]:
            table, truth = planted_map(shape, n_nodes, count, noise, draw)
            model, seconds = timed(
                fit, table, regions=count, **({} if draw == draws[0] else {"lambda_": 1.0})
            )
            found.append(adjusted_rand_score(truth, model.rows()["region"]))
            if draw == draws[0] and n_nodes <= _MOST_NODES_FOR_SKATER:
                arrays = table[FEATURES].to_numpy(), table["label"].to_numpy()
                theirs, their_seconds = timed(
                    peers.skater, model, *arrays, count, model.resolved["min_region_size"]
                )
                lead = found[0] - adjusted_rand_score(truth, theirs)
                figures.append(Figure(f"{what}: index above SKATER's, first draw", lead, "", at_least=0.25))
                given = timed(fit, table, regions=count, lambda_=1.0)[1]
                figures.append(
                    Figure(f"{what}: a fit at one lambda", given, "s", their_seconds, "SKATER", at_most=0.1)
                )
                figures.append(
                    Figure(f"{what}: a tuned fit", seconds, "s", their_seconds, "SKATER", at_most=0.1)
                )
        figures.append(Figure(f"{what}: mean index of {n_draws}", fmean(found), "", at_least=least))
    for what, count, noise, least in (("the true count", 5, 0.5, 8), ("one region in noise", 1, 1.0, 9)):
        models = (
            fit(planted_map("cells", 1000, count, noise, draw).table, regions="auto", lambda_=1.0)
            for draw in draws
        )
        hits = sum(len(model.regions()) == count for model in models)
        figures.append(Figure(f"`auto` finds {what}, in 10 draws", hits, "", at_least=least))
    return figures
