"""A large edge list and a large dataset, beside polars reading the same files."""

import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks.client import Service, connect, own_stack
from benchmarks.figures import Figure
from benchmarks.service import memory

_EDGES_PER_NODE = 10
_NUMBER_COLUMNS = 17
_ROUNDS = 3
_PIECE_BYTES = 4 * 1024**2
_PAUSE_SECONDS = 0.01
_ENDS = ("source", "target")


def measure(seed: int, n_edges: int = 10_000_000, rounds: int = _ROUNDS) -> list[Figure]:
    rng, n_nodes = np.random.default_rng(seed), n_edges // _EDGES_PER_NODE
    with tempfile.TemporaryDirectory() as folder, own_stack() as stack, connect(stack.url) as service:
        edges, rows = Path(folder) / "edges.csv", Path(folder) / "rows.csv"
        _edges(rng, n_nodes, n_edges).write_csv(edges)
        _rows(rng, n_nodes).write_csv(rows)
        send_edges, send_rows = (
            partial(send, service, "graphs", edges),
            partial(send, service, "datasets", rows),
        )
        job = _tiny_job(service)

        api = stack.children["api"].pid
        before = memory.megabytes(api)
        with memory.watch(api) as peak:
            send_edges()
        kept = memory.megabytes(api) - before

        ways = [partial(way, edges) for way in (_by_categories, _by_enum, _by_join)]
        seconds, *yardsticks = _median_seconds([send_edges, *ways], rounds)
        rows_seconds, rows_yardstick = _median_seconds([send_rows, partial(_summarize, rows)], rounds)
        polls, predictions = _milliseconds_during(send_edges, service, job)
        file_size = edges.stat().st_size / memory.MEGABYTE
    what = f"{n_edges / 1e6:g} million edges with text ids"
    return [
        Figure(f"{what}: upload", seconds, "s", min(yardsticks), "polars reads and indexes", at_most=2),
        Figure(f"{what}: memory", peak.megabytes - before, "MB", file_size, "the file", at_most=5),
        Figure("Memory kept after the first large upload", kept, "MB"),
        Figure("Median poll during that upload", statistics.median(polls), "ms"),
        Figure("Slowest poll during that upload", max(polls), "ms"),
        Figure("Slowest `predict` during that upload", max(predictions), "ms"),
        Figure(
            f"{n_nodes / 1e6:g} million rows of 20 columns: upload",
            rows_seconds,
            "s",
            rows_yardstick,
            "polars reads and counts distinct values",
        ),
    ]


def send(service: Service, kind: str, path: Path) -> str:
    """Upload a file without holding it in memory, and return its id."""
    with path.open("rb") as file:
        pieces = iter(partial(file.read, _PIECE_BYTES), b"")
        return str(service.create(f"/v1/{kind}", content=pieces, timeout=None)["id"])


def _ids(numbers: NDArray[np.int64]) -> pl.Series:
    return "user" + pl.Series(numbers).cast(pl.String)


def _edges(rng: np.random.Generator, n_nodes: int, n_edges: int) -> pl.DataFrame:
    ends = {end: _ids(rng.integers(n_nodes, size=n_edges)) for end in _ENDS}
    return pl.DataFrame(ends | {"weight": rng.integers(1, 1000, size=n_edges) / 100})


def _rows(rng: np.random.Generator, n_rows: int) -> pl.DataFrame:
    return pl.DataFrame(rng.normal(size=(n_rows, _NUMBER_COLUMNS)).round(4)).with_columns(
        id=_ids(rng.permutation(n_rows)),
        kind=pl.Series(["house", "flat", "farm", None]).gather(rng.integers(4, size=n_rows)),
        sold=pl.Series(rng.integers(15_000, 20_000, size=n_rows)).cast(pl.Date),
    )


def _by_categories(path: Path) -> object:
    ids = pl.Categorical(pl.Categories.random())
    return pl.read_csv(path, schema_overrides=dict.fromkeys(_ENDS, ids))


def _by_enum(path: Path) -> object:
    edges = pl.read_csv(path)
    return edges.with_columns(pl.col(_ENDS).cast(pl.Enum(_distinct(edges))))


def _by_join(path: Path) -> object:
    edges = pl.read_csv(path)
    nodes, indexed = _distinct(edges).to_frame("id").with_row_index().lazy(), edges.lazy()
    for end in _ENDS:
        indexed = indexed.join(nodes, left_on=end, right_on="id").drop(end).rename({"index": end})
    return indexed.collect(engine="streaming")


def _distinct(edges: pl.DataFrame) -> pl.Series:
    ids = pl.concat([edges[end] for end in _ENDS]).to_frame()
    return ids.lazy().unique().collect(engine="streaming").to_series()


def _summarize(path: Path) -> object:
    return pl.read_csv(path, try_parse_dates=True).select(pl.all().n_unique())


def _median_seconds(actions: list[Callable[[], object]], rounds: int) -> list[float]:
    """The actions take turns, so that a slow spell of the machine falls on all of them."""

    def seconds(action: Callable[[], object]) -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    turns = [[seconds(action) for action in actions] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def _tiny_job(service: Service) -> str:
    edges = pl.DataFrame({"source": ["a"], "target": ["b"]})
    rows = pl.DataFrame({"id": ["a", "b"], "y": [0.5, 1.5]})
    return service.fit(service.upload(edges, rows) | {"lambda": 0.1})


def _milliseconds_during(
    action: Callable[[], object], service: Service, job: str
) -> tuple[list[float], list[float]]:
    """Of each poll and each `predict`."""
    new_node = {"nodes": [{"neighbors": [{"node": "a"}]}]}
    service.call("POST", f"{job}/predict", json=new_node)
    polls, predictions = [], []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(action)
        while not running.done():
            polls.append(1000 * service.call("GET", job).elapsed.total_seconds())
            answer = service.call("POST", f"{job}/predict", json=new_node)
            predictions.append(1000 * answer.elapsed.total_seconds())
            time.sleep(_PAUSE_SECONDS)
        running.result()
    return polls, predictions
