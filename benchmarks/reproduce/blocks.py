"""Semi-supervised regression on a block model, in the form of Jung and Vesselinova."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from benchmarks.client import Service
from benchmarks.graphs import block_model
from benchmarks.reproduce.findings import Finding

SEEDS = range(5)
N_BLOCKS, BLOCK_SIZE, LABELS_PER_BLOCK = 10, 30, 5
INSIDE, ACROSS = 0.5, (0.03, 0.015, 0.01, 0.007, 0.002)
NOISE = 0.1
MODEL = {"target": "label", "loss_weight": "mean", "sqrt_weights": True, "lambda": 3e-4}
LEAST_FALL = 10


def _draw(service: Service, seed: int, across: float) -> tuple[float, float]:
    """The median of the blocks' L in the flow test, and the normalized squared error."""
    random = np.random.default_rng(seed)
    node = np.arange(N_BLOCKS * BLOCK_SIZE)
    edges, block = block_model(random, node // BLOCK_SIZE, INSIDE, across)
    truth = random.normal(size=N_BLOCKS)[block]
    is_labeled = node % BLOCK_SIZE < LABELS_PER_BLOCK
    label = pl.Series(random.normal(truth, NOISE)).scatter(node[~is_labeled], None)
    rows = pl.DataFrame({"node": node, "block": block, "label": label})
    job = service.fit(service.upload(edges, rows) | MODEL)
    predicted = service.table(f"{job}/nodes").sort("node")["prediction"].to_numpy()
    service.call("POST", f"{job}/diagnostics", json={"partition": "block", "n_suggestions": 0})
    service.wait_for(f"{job}/diagnostics")
    # A block without a boundary bears any L.
    constants = service.table(f"{job}/diagnostics/clusters")["L"].fill_null(np.inf).to_numpy()
    return float(np.median(constants)), ((predicted - truth) ** 2).mean() / truth.var()


def run(service: Service) -> Iterator[Finding]:
    errors = []
    for across in ACROSS:
        constant, error = np.mean([_draw(service, seed, across) for seed in SEEDS], axis=0)
        errors.append(float(error))
        yield Finding(f"Error at L = {constant:.2g}", f"{error:.2g}")
    falls = all(before > after for before, after in pairwise(errors))
    fall = errors[0] / errors[-1]
    ours = f"{fall:.0f}x, {'at' if falls else 'not at'} every step"
    yield Finding(
        "Fall of the error", ours, "", f"{LEAST_FALL}x, at every step", falls and fall >= LEAST_FALL
    )
