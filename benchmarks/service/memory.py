"""The memory of a process and all that it started, seen from outside."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

MEGABYTE = 1e6
_PAUSE_SECONDS = 0.02


@dataclass
class Peak:
    megabytes: float


def megabytes(pid: int) -> float:
    """Proportional set size, which counts a page that processes share once."""
    parent, total = psutil.Process(pid), 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / MEGABYTE


@contextmanager
def watch(pid: int, pause_seconds: float = _PAUSE_SECONDS) -> Iterator[Peak]:
    """Looking slows the processes down a little."""
    peak, done = Peak(megabytes(pid)), threading.Event()

    def look() -> None:
        while not done.wait(pause_seconds):
            peak.megabytes = max(peak.megabytes, megabytes(pid))

    thread = threading.Thread(target=look)
    thread.start()
    try:
        yield peak
    finally:
        done.set()
        thread.join()
