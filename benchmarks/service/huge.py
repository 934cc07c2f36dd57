"""The largest graph: upload, one value per node at a fixed lambda, and the download."""

import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from app.local.stack import Stack
from benchmarks.client import Service, ServiceError, connect, own_stack
from benchmarks.figures import Figure
from benchmarks.service import memory
from benchmarks.service.upload import send

# A node of the grid has ten neighbors: at these steps in rows and columns, and at their opposites.
_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1), (0, 2))
_REGION = 50
_LABELED_SHARE = 0.7
_LAMBDA = 0.2
_PAUSE_SECONDS = 0.25


def measure(seed: int, n_edges: int = 50_000_000) -> list[Figure]:
    side = math.isqrt(n_edges // len(_STEPS)) + 2
    figures: list[Figure] = []
    with tempfile.TemporaryDirectory() as folder, own_stack() as stack, connect(stack.url) as service:
        edges, labels = Path(folder) / "edges.csv", Path(folder) / "labels.csv"
        _write_problem(np.random.default_rng(seed), side, edges, labels)
        what = f"{n_edges / 1e6:g} million edges"
        with _recorded(f"{what}: upload, with the labels", stack, ["api"], figures):
            spec = {"graph": send(service, "graphs", edges), "dataset": send(service, "datasets", labels)}
        with _recorded(f"{what}: the job", stack, ["api", "worker"], figures):
            job = service.fit(spec | {"lambda": _LAMBDA})
        timings = service.call("GET", job).json()["result"]["timings"]
        figures += [Figure(f"{what}: the job's `{phase}`", taken, "s") for phase, taken in timings.items()]
        with _recorded(f"{what}: CSV download", stack, ["api"], figures):
            n_rows = _count_downloaded_rows(service, job)
    if n_rows != side**2:
        raise ServiceError(f"The download has {n_rows:,} rows for {side**2:,} nodes.")
    return figures


@contextmanager
def _recorded(what: str, stack: Stack, children: list[str], figures: list[Figure]) -> Iterator[None]:
    with ExitStack() as watches:
        peaks = [
            watches.enter_context(memory.watch(stack.children[name].pid, _PAUSE_SECONDS)) for name in children
        ]
        started = time.perf_counter()
        yield
        figures.append(Figure(what, time.perf_counter() - started, "s"))
    for name, peak in zip(children, peaks, strict=True):
        figures.append(Figure(f"{what}; peak memory of `{name}`", peak.megabytes, "MB"))


def _write_problem(rng: np.random.Generator, side: int, edges: Path, labels: Path) -> None:
    """A grid of level regions under noise. The text ids do not follow its order."""
    grid = rng.permutation(side**2).astype(np.int32).reshape(side, side)
    as_id = ("n" + pl.col(pl.Int32).cast(pl.String)).name.keep()
    with edges.open("wb") as file:
        file.write(b"source,target\n")
        for down, right in _STEPS:
            first, last = max(0, -right), side - max(0, right)
            source, target = grid[: side - down, first:last], grid[down:, first + right : last + right]
            ends = pl.DataFrame({"source": source.ravel(), "target": target.ravel()})
            ends.with_columns(as_id).write_csv(file, include_header=False)
    region = np.arange(side) // _REGION
    levels = rng.normal(size=(region[-1] + 1,) * 2)[np.ix_(region, region)].ravel()
    values = (levels + 0.3 * rng.normal(size=grid.size)).round(4)
    rows = pl.DataFrame({"node": grid.ravel(), "y": values}).filter(rng.random(grid.size) < _LABELED_SHARE)
    rows.with_columns(as_id).write_csv(labels)


def _count_downloaded_rows(service: Service, job: str) -> int:
    with service.client.stream("GET", f"{job}/nodes", params={"format": "csv"}) as answer:
        return sum(piece.count(b"\n") for piece in answer.raise_for_status().iter_bytes()) - 1
