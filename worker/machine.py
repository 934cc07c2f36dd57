"""The threads and the memory that a job may use."""

import os
from functools import cache

from app.config import settings
from worker import cgroups


@cache
def threads_per_job() -> int:
    return settings().threads or max(1, _usable_cores() // settings().concurrency)


@cache
def memory_bytes() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return settings().worker_memory_bytes or min([physical, *cgroups.memory_limits()])


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *cgroups.core_limits()])
