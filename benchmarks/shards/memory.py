"""Peak memory beyond each process's idle size. One machine and the coordinator are fresh processes."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from distributed import Client

import solver
from benchmarks.figures import Figure
from benchmarks.resident import reset_peak, resident_bytes
from benchmarks.shards.cases import PLANAR, warm_cluster, warm_up

# The peak comes with the first proof, so a rough answer shows it.
_TOLERANCE = 1e-2


def _peak() -> float:
    return resident_bytes("VmHWM") / 1e6


def _idle() -> float:
    reset_peak()
    return _peak()


def _solve(file: Path, address: str | None) -> tuple[float, float]:
    """This process's megabytes, the problem's own arrays included, and the largest shard's."""
    with Client(address, direct_to_workers=True) if address else nullcontext() as client:
        warm_up(client)
        idle, idle_shards = _idle(), client.run(_idle) if client else {}
        with np.load(file) as saved:
            graph = solver.Graph(len(saved["node"]), saved["source"], saved["target"], saved["weight"])
            rows = solver.Rows(saved["node"], saved["labels"], saved["features"])
        solver.solve(
            solver.Problem(graph, rows, ridge=0.1), PLANAR.lam, tolerance=_TOLERANCE, threads=1, client=client
        )
        shards = [peak - idle_shards[worker] for worker, peak in client.run(_peak).items()] if client else [0]
        return _peak() - idle, max(shards)


def _apart(file: Path, address: str | None) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_solve, file, address).result()


def measure(seed: int) -> list[Figure]:
    instance, figures = PLANAR._replace(n_nodes=1_000_000).instance(seed), []
    with TemporaryDirectory() as folder:
        names = ("source", "target", "weight", "node", "labels", "features")
        np.savez(file := Path(folder, "problem.npz"), **{name: getattr(instance, name) for name in names})
        whole, _ = _apart(file, None)
        for count in (4, 8):
            with warm_cluster(count) as client:
                coordinator, shard = _apart(file, client.scheduler_info()["address"])
            what = f"{count} shards of {instance.n_edges:,} edges"
            figures += [
                Figure(f"{what}: the largest shard", shard, "MB", whole / count, "its share", at_most=1.3),
                Figure(f"{what}: the coordinator", coordinator, "MB", whole, "one machine", at_most=0.25),
            ]
    return figures
