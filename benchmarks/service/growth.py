"""What ten times the columns, classes, categories or shared columns cost to upload, submit and fit."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from app.local.stack import Stack
from app.web.files import SMALL_FILE_BYTES
from benchmarks.client import Service, Spec, connect, own_stack
from benchmarks.figures import Figure
from benchmarks.service import memory

_N_NODES, _N_ROWS, _N_CLASSIFIED = 20, 10_000, 2000
_ROUNDS, _PATIENCE_SECONDS = 3, 60
# The allocators' own noise.
_LEAST_MEGABYTES = 10.0
_PROCESSES = {"upload": "api", "submit": "api", "fit": "worker"}

_Case = Callable[[np.random.Generator, int], tuple[pl.DataFrame, Spec]]


def _with_labels(rng: np.random.Generator, columns: pl.DataFrame, effect: np.ndarray) -> pl.DataFrame:
    nodes = np.arange(len(columns)) % _N_NODES
    return columns.with_columns(id=nodes, y=effect + nodes // 5 + rng.normal(size=len(columns)))


def _of_numbers(rng: np.random.Generator, n_rows: int, n_columns: int) -> pl.DataFrame:
    values = rng.normal(size=(n_rows, n_columns)).round(3)
    return _with_labels(rng, pl.DataFrame(values, orient="row"), values[:, 0])


def _of_categories(rng: np.random.Generator, n_columns: int, n_categories: int) -> pl.DataFrame:
    codes = rng.integers(n_categories, size=(_N_ROWS, n_columns))
    words = pl.DataFrame(codes).select(("c" + pl.all().cast(pl.String)).name.keep())
    return _with_labels(rng, words, rng.normal(size=n_categories)[codes].sum(axis=1))


def _all_as(role: str, table: pl.DataFrame) -> tuple[pl.DataFrame, Spec]:
    return table, {role: table.drop("id", "y").columns}


def _classes(rng: np.random.Generator, n: int) -> tuple[pl.DataFrame, Spec]:
    nodes = np.arange(_N_CLASSIFIED) % _N_NODES
    labels = (rng.integers(n // 2, size=len(nodes)) + nodes // 5 * n // 4) % n
    return pl.DataFrame({"id": nodes, "y": labels}), {"loss": "logistic"}


# Each with the smaller of its two sizes.
AXES: dict[str, tuple[int, _Case]] = {
    "columns": (999, lambda rng, n: (_of_numbers(rng, _N_NODES, n), {"features": ["column_0"]})),
    "features": (20, lambda rng, n: _all_as("features", _of_numbers(rng, _N_ROWS, n))),
    "classes": (10, _classes),
    "categories in 3 features": (6, lambda rng, n: _all_as("features", _of_categories(rng, 3, n))),
    "categories in 3 shared columns": (30, lambda rng, n: _all_as("shared", _of_categories(rng, 3, n))),
    "shared columns": (3, lambda rng, n: _all_as("shared", _of_categories(rng, n, 30))),
}


def measure(seed: int) -> list[Figure]:
    return [figure for axis in AXES for figure in measure_axis(axis, seed)]


def measure_axis(axis: str, seed: int, rounds: int = _ROUNDS) -> list[Figure]:
    """On a stack of its own, since a process keeps memory that it has once used."""
    (size, case), rng = AXES[axis], np.random.default_rng(seed)
    with own_stack() as stack, connect(stack.url) as service:
        edges = pl.DataFrame({"source": range(_N_NODES - 1), "target": range(1, _N_NODES)})
        graph = {"graph": service.create("/v1/graphs", content=edges.write_csv())["id"]}
        # The first large upload starts a server of processes, and the first fit loads kernels.
        service.create("/v1/datasets", content="id,y\n" + "1,2\n" * SMALL_FILE_BYTES)
        _Costs(stack).run(service, *case(rng, min(size, 6)), graph)
        few, many = _Costs(stack), _Costs(stack)
        for costs, n in ((few, size), (many, 10 * size)):
            table, spec = case(rng, n)
            for _ in range(rounds):
                if costs.has_ended:
                    costs.run(service, table, spec, graph)
    figures = []
    for phase in _PROCESSES:
        what, beside = f"{10 * size:,} {axis}: {phase}", f"with {size:,}"
        if phase == "fit" and not (few.has_ended and many.has_ended):
            figures.append(
                Figure(
                    f"{what}s cancelled after {_PATIENCE_SECONDS} s",
                    2 - few.has_ended - many.has_ended,
                    "",
                    at_most=0,
                )
            )
        milliseconds = min(many.milliseconds[phase]), "ms", min(few.milliseconds[phase])
        megabytes = many.megabytes[phase], "MB", few.megabytes[phase]
        figures.append(Figure(what, *milliseconds, beside, at_most=15))
        figures.append(Figure(f"{what}, memory", *megabytes, beside, at_most=15))
    return figures


class _Costs:
    """Of each phase. Memory is the growth of its process since this was made."""

    def __init__(self, stack: Stack) -> None:
        self._pids = {phase: stack.children[name].pid for phase, name in _PROCESSES.items()}
        self._before = {phase: memory.megabytes(pid) for phase, pid in self._pids.items()}
        self.milliseconds: dict[str, list[float]] = defaultdict(list)
        self.megabytes = dict.fromkeys(_PROCESSES, _LEAST_MEGABYTES)
        self.has_ended = True

    def run(self, service: Service, table: pl.DataFrame, spec: Spec, graph: Spec) -> None:
        text = table.write_csv().encode()
        with self._of("upload"):
            dataset = service.create("/v1/datasets", content=text)["id"]
        with self._of("submit"):
            sent = spec | graph | {"dataset": dataset, "target": "y", "lambda": 1.0}
            job = service.client.post("/v1/jobs", json=sent).raise_for_status().headers["Location"]
        with self._of("fit"):
            state = service.client.get(job, headers={"Prefer": f"wait={_PATIENCE_SECONDS}"}).json()["state"]
        if state in ("queued", "running"):
            self.has_ended = False
            service.client.post(f"{job}/cancel")
        else:
            service.wait_for(job)  # Raises unless it has succeeded.

    @contextmanager
    def _of(self, phase: str) -> Iterator[None]:
        with memory.watch(self._pids[phase]) as peak:
            started = time.perf_counter()
            yield
            self.milliseconds[phase].append(1000 * (time.perf_counter() - started))
        self.megabytes[phase] = max(self.megabytes[phase], peak.megabytes - self._before[phase])
