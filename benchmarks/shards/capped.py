"""A job through the API that takes three times the memory on one machine that any process takes with shards.

The cap is measured: it is the highest resident size that the kernel has recorded for any process of the
stack, idle size included. Nobody names a count of shards, so the service chooses it.
"""

from contextlib import suppress

import numpy as np
import polars as pl
import psutil

from app.local.stack import Stack
from benchmarks.client import Spec, connect, own_stack
from benchmarks.figures import Figure, timed
from benchmarks.resident import resident_bytes

_N_NODES, _REACH, _N_FEATURES, _N_SHARDS = 30_000, 50, 63, 9
# What each worker and shard declares. Estimates leave out a process's idle size.
_DECLARED_BYTES = 700_000_000
# The peak comes with the first proof, so a rough answer shows it.
_SPEC = {"target": "y", "lambda": 0.002, "ridge": 1.0, "tolerance": 0.05}


def measure(seed: int) -> list[Figure]:
    source, random = np.arange(_N_NODES).repeat(_REACH), np.random.default_rng(seed)
    target = (source + np.tile(np.arange(1, _REACH + 1), _N_NODES)) % _N_NODES
    values, nodes = random.normal(size=(_N_FEATURES, _N_NODES)).round(2), np.arange(_N_NODES)
    labels = np.where(nodes < _N_NODES // 2, values[0], 2 - values[1]) + random.normal(0, 0.3, _N_NODES)
    features = {f"x{number}": column for number, column in enumerate(values)}
    edges = pl.DataFrame({"source": source, "target": target})
    rows, spec = pl.DataFrame({"id": nodes, "y": labels} | features), _SPEC | {"features": list(features)}

    with own_stack(shards=_N_SHARDS, worker_memory_bytes=_DECLARED_BYTES) as stack:
        job, seconds, peaks = _run(stack, edges, rows, spec)
    with own_stack() as stack:
        whole = _run(stack, edges, rows, spec)[2]["worker"]
    shard = max(peak for name, peak in peaks.items() if name.startswith("shard"))
    what = f"{len(edges):,} edges at {_N_FEATURES + 1} parameters"
    return [
        Figure(
            f"{what}: one machine", whole, "MB", max(peaks.values()), "any process with shards", at_least=3
        ),
        Figure(f"{what}: the job's worker with shards", peaks["worker"], "MB"),
        Figure(f"{what}: the API", peaks["api"], "MB"),
        Figure(f"{what}: the largest of {job['resolved']['shards']} shards", shard, "MB"),
        Figure(f"{what}: the sharded job, to a gap of {_SPEC['tolerance']}", seconds, "s"),
    ]


def _run(
    stack: Stack, edges: pl.DataFrame, rows: pl.DataFrame, spec: Spec
) -> tuple[Spec, float, dict[str, float]]:
    with connect(stack.url) as service:
        address, seconds = timed(service.fit, service.upload(edges, rows) | spec)
        peaks = {name: _highest_megabytes(child.pid) for name, child in stack.children.items()}
        return service.call("GET", address).json(), seconds, peaks


def _highest_megabytes(pid: int) -> float:
    """Of a process, or any that it started."""
    parent, peaks = psutil.Process(pid), []
    for process in (parent, *parent.children(recursive=True)):
        with suppress(OSError):
            peaks.append(resident_bytes("VmHWM", process.pid))
    return max(peaks) / 1e6
