"""House prices in Sacramento: a regression per house, and new houses placed among their neighbors."""

from collections.abc import Iterator

import polars as pl

from benchmarks.client import Service
from benchmarks.datasets import read
from benchmarks.reproduce.findings import Finding
from benchmarks.reproduce.sweep import refine, sweep

FEATURES = ["beds", "baths", "sqft"]
MODEL = {"target": "price", "features": FEATURES, "ridge": 0.5, "standardize": False}
NON_CONVEX = {"penalty": "log", "epsilon": 0.001}
REFINEMENTS = 10


def run(service: Service) -> Iterator[Finding]:
    neighbors = (
        read("sacramento/test_edges.csv")
        .group_by(id="test_id")
        .agg(neighbors=pl.struct("weight", node=pl.col("train_id").cast(str)))
    )
    houses = read("sacramento/test.csv").join(neighbors, on="id")
    batch = {"nodes": houses.select("neighbors", values=pl.struct(FEATURES)).to_dicts()}
    spec = service.upload(read("sacramento/edges.csv"), read("sacramento/nodes.csv")) | MODEL

    def error(job: str, step: int) -> float:
        answers = service.call("POST", f"{job}/predict", params={"step": step}, json=batch).json()
        predicted = [answer["prediction"] for answer in answers["predictions"]]
        return float(((houses["price"].to_numpy() - predicted) ** 2).mean())

    points = sweep(service, spec, "path", error)
    for name, point, published, exact in (
        ("local", points[0], "0.6013", 0.602),
        ("consensus", points[-1], "0.8611", 0.860),
    ):
        is_met = round(point.error, 3) == exact
        yield Finding(
            f"Test MSE, {name}", f"{point.error:.4f} at {point.lam:.4g}", published, f"{exact:.3f}", is_met
        )

    convex = refine(service, spec, points, error, REFINEMENTS)
    spec |= NON_CONVEX
    non_convex = refine(service, spec, sweep(service, spec, "path", error), error, REFINEMENTS)
    for name, point, published, limit in (
        ("convex", convex, "0.4630", 0.466),
        ("non-convex", non_convex, "0.4539", 0.445),
    ):
        ours = f"{point.error:.4f} at {point.lam:.2g}"
        yield Finding(f"Test MSE, {name}", ours, published, f"at most {limit}", point.error <= limit)
