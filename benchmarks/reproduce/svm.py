"""A support vector machine per node, on a network of hidden groups."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.client import Service
from benchmarks.graphs import svm_groups
from benchmarks.reproduce.findings import Finding
from benchmarks.reproduce.sweep import refine, sweep
from benchmarks.samples import SVM_ROWS, svm_rows

SEEDS = (0, 1, 2)
N_NODES, N_FEATURES, TEST_ROWS = 1000, 50, 10
PUBLISHED = {"local": 65.90, "consensus": 57.10, "convex": 86.68, "non-convex": 87.94}
LEEWAY, LEAST_GAIN = 1.5, 1.0
# The accuracy has settled long before the objective's last digits.
TOLERANCE = 1e-3
CONVEX_LAMBDAS = [0, 0.25, 0.5, 1, 2, 1000]
NON_CONVEX = {"penalty": "log", "epsilon": 0.01}
NON_CONVEX_LAMBDAS = [0.2, 0.4, 0.8]


def _accuracies(service: Service, seed: int) -> list[float]:
    """In percent, in the order of `PUBLISHED`."""
    random = np.random.default_rng(seed)
    per_node = SVM_ROWS + TEST_ROWS
    sample = svm_rows(random, svm_groups(random, N_NODES), N_FEATURES + 1, per_node=per_node)
    is_test = np.arange(len(sample.node)) % per_node >= SVM_ROWS
    label = 2 * sample.labels[:, 0].astype(int) - 1
    features = pl.DataFrame(sample.features.round(6))
    rows = features.with_columns(
        node=sample.node, label=pl.Series(label).scatter(np.flatnonzero(is_test), None)
    )
    spec = service.upload(sample.edges, rows) | {
        "target": "label",
        "features": features.columns,
        "loss": "hinge",
        "loss_weight": sample.loss_weight,
        "ridge": sample.ridge,
        "standardize": False,
        "tolerance": TOLERANCE,
    }

    def error(job: str, step: int) -> float:
        predicted = service.table(f"{job}/rows", step=step)["prediction"].to_numpy()
        return float((predicted != label)[is_test].mean())

    points = sweep(service, spec, CONVEX_LAMBDAS, error)
    convex = refine(service, spec, points, error, 4)
    non_convex = min(sweep(service, spec | NON_CONVEX, NON_CONVEX_LAMBDAS, error))
    return [100 * (1 - point.error) for point in (points[0], points[-1], convex, non_convex)]


def run(service: Service) -> Iterator[Finding]:
    draws = dict(zip(PUBLISHED, np.array([_accuracies(service, seed) for seed in SEEDS]).T, strict=True))
    for name, published in PUBLISHED.items():
        mean = draws[name].mean()
        if name == "non-convex":
            must_show, is_met = (
                f"{LEAST_GAIN:g} point above convex",
                mean >= draws["convex"].mean() + LEAST_GAIN,
            )
        else:
            must_show, is_met = f"within {LEEWAY} points", abs(mean - published) <= LEEWAY
        ours = f"{mean:.2f}% ({draws[name].min():.1f} to {draws[name].max():.1f})"
        yield Finding(f"Accuracy, {name}", ours, f"{published:.2f}%", must_show, bool(is_met))
