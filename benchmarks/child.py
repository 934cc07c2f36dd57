"""The process in which one solver runs: a JSON request per line in, a JSON reply per line out."""

import importlib
import json
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.adapters import Run
from benchmarks.instance import Instance
from benchmarks.resident import reset_peak, resident_bytes


def _measure(run: Run, setting: dict[str, Any], answer_file: str) -> dict[str, Any]:
    reset_peak()
    resident = resident_bytes("VmRSS")
    start = time.perf_counter()
    answer = run(**setting)
    seconds = time.perf_counter() - start
    peak = resident_bytes("VmHWM") - resident
    np.save(answer_file, answer.x)
    return {"seconds": answer.seconds or seconds, "peak_bytes": peak, **(answer.details or {})}


def serve(adapter_name: str, threads: int) -> None:
    half_the_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    resource.setrlimit(resource.RLIMIT_DATA, (half_the_memory, half_the_memory))
    # Solvers print as they please, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    start = time.perf_counter()
    adapter = importlib.import_module(f"benchmarks.adapters.{adapter_name}")
    getattr(adapter, "warm_up", lambda: None)()
    print(json.dumps({"seconds": time.perf_counter() - start}), file=replies, flush=True)
    for request in map(json.loads, sys.stdin):
        if "instance_file" in request:
            run, reply = adapter.prepare(Instance.load(Path(request["instance_file"])), threads), {}
        else:
            reply = _measure(run, **request)
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
