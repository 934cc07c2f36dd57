"""A job's model as a file, and its predictions beside those of the library."""

import statistics
import time
from collections.abc import Callable

import numpy as np
import polars as pl

import netlasso
from benchmarks.client import Service, Spec, connect, own_stack
from benchmarks.figures import Figure
from benchmarks.service.predict import HOUSES_SPEC, houses

_ROUNDS = 5


def measure(seed: int) -> list[Figure]:
    with own_stack() as stack:
        return measure_at(stack.url, seed)


def measure_at(url: str, seed: int, n_houses: int = 20_000) -> list[Figure]:
    rng = np.random.default_rng(seed)
    spec: Spec = HOUSES_SPEC | {"lambda": "auto"}
    sales, listings = (houses(rng, n_houses).write_csv().encode() for _ in range(2))
    with connect(url) as service:
        job = service.fit(spec | {"dataset": service.create("/v1/datasets", content=sales)["id"]})
        file = service.call("GET", f"{job}/model").content
        download = _milliseconds(lambda: service.call("GET", f"{job}/model"))
        importing = _milliseconds(lambda: service.create("/v1/jobs/import", content=file, within="/v1/jobs"))
        served = _served_predictions(service, job, listings)
    model = netlasso.fit(sales, progress=False, **spec)
    own = np.concatenate([model.nodes()["prediction"], model.predict(listings)["prediction"]])
    what = f"Model of `auto` on {n_houses:,} houses"
    return [
        Figure(f"{what}: the file", len(file) / 1e6, "MB"),
        Figure(f"{what}: download", download, "ms"),
        Figure(f"{what}: import", importing, "ms"),
        Figure(f"{what}: `netlasso.load`", _milliseconds(lambda: netlasso.load(file)), "ms"),
        Figure(
            "Largest relative difference between that job's predictions and those of `netlasso.fit`",
            float(np.abs(served.to_numpy() / own - 1).max()),
            "",
            at_most=0,
        ),
    ]


def _served_predictions(service: Service, job: str, listings: bytes) -> pl.Series:
    """Of the fitted houses, then of the new ones."""
    answers = (
        service.call("GET", f"{job}/nodes?format=parquet"),
        service.call("POST", f"{job}/predict?format=parquet", content=listings),
    )
    return pl.concat([pl.read_parquet(answer.content)["prediction"] for answer in answers])


def _milliseconds(action: Callable[[], object]) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return 1000 * statistics.median(once() for _ in range(_ROUNDS))
