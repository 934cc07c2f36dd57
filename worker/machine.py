"""The threads and the memory that a job may use."""

import math
import os
from functools import cache
from pathlib import Path

from app.config import settings

_CONTAINER = Path("/sys/fs/cgroup")


@cache
def threads_per_job() -> int:
    return settings().threads or max(1, _usable_cores() // settings().concurrency)


@cache
def memory_bytes() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return settings().worker_memory_bytes or min([physical, *_container_limit("memory.max")])


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _container_limit("cpu.max")
    return min(cores, math.ceil(quota[0] / quota[1])) if quota else cores


def _container_limit(name: str) -> list[int]:
    """Empty where there is none."""
    try:
        return [int(number) for number in (_CONTAINER / name).read_text().split()]
    except (OSError, ValueError):
        return []
