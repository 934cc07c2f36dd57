"""An automatic lambda on one worker with one thread, and on two such workers."""

import time
from contextlib import suppress

import numpy as np
import polars as pl

from app.local.stack import NETLASSO, Stack
from benchmarks.accuracy import tasks
from benchmarks.client import Service, Spec, connect, own_stack
from benchmarks.datasets import MissingDataError
from benchmarks.figures import Figure

_REPEATS = 2
_N_FEATURES = 8


def measure(seed: int) -> list[Figure]:
    tables = {f"{n_rows:,} generated sales": _sales(n_rows, seed) for n_rows in (6_000, 40_000)}
    with suppress(MissingDataError):
        task = tasks.king_county()
        tables["King County"] = task.table, task.spec | {"node": None}
    with own_stack(threads=1) as stack, connect(stack.url) as service:
        specs = {
            name: spec | {"dataset": service.create("/v1/datasets", content=table.write_csv())["id"]}
            for name, (table, spec) in tables.items()
        }
        alone = {name: _seconds(service, spec) for name, spec in specs.items()}
        _add_worker(stack)
        return [
            Figure(
                f"`auto` on {name}, one worker",
                alone[name],
                "s",
                _seconds(service, spec),
                "two",
                at_least=1.6,
            )
            for name, spec in specs.items()
        ]


def _sales(n_rows: int, seed: int) -> tuple[pl.DataFrame, Spec]:
    """Curved effects, a level for each district, and a slope that changes from west to east."""
    random = np.random.default_rng(seed)
    place, values = random.random((n_rows, 2)), random.normal(size=(n_rows, _N_FEATURES))
    district = random.normal(size=(8, 8))[*(8 * place.T).astype(int)]
    price = district + np.sin(values).sum(axis=1) + values[:, 0] * (place[:, 0] > 0.5)
    features = {f"x{number}": column for number, column in enumerate(values.T)}
    columns = {"lat": place[:, 0], "long": place[:, 1], "price": price + random.normal(0, 0.5, n_rows)}
    spec = {"graph": {"latitude": "lat", "longitude": "long"}, "target": "price", "features": list(features)}
    return pl.DataFrame(columns | features), spec


def _seconds(service: Service, spec: Spec) -> float:
    def once() -> float:
        started = time.perf_counter()
        service.fit(spec)
        return time.perf_counter() - started

    return min(once() for _ in range(_REPEATS))


def _add_worker(stack: Stack) -> None:
    stack.supervisor.start("worker-2", [*NETLASSO, "worker"], env=stack.env)
    log = stack.children["worker-2"].log_file
    stack.supervisor.wait_for("The second worker", lambda: "Ready for jobs" in log.read_text())
