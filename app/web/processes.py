"""Work in a process of its own, which shares neither the GIL nor polars' threads with the API.

Its memory goes back when it ends, and if there is too little, it is the one that is killed.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from multiprocessing.context import ForkServerContext
from multiprocessing.reduction import ForkingPickler, recv_handle, send_handle
from pathlib import Path
from typing import BinaryIO

import polars as pl

from netlasso.threads import slices

# From the kernel when memory runs out, and from polars when it is refused some.
_OUT_OF_MEMORY = (-signal.SIGKILL, -signal.SIGABRT)
_ENVIRONMENT = {
    # Import no `app` from the working directory.
    "PYTHONSAFEPATH": "1",
    # Return freed memory at once. polars' allocator leaves that to a thread, which a fork loses.
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
    # To say where memory ran out takes memory.
    "RUST_BACKTRACE": "0",
}


def run_apart[Outcome](
    work: Callable[..., Outcome], files: Sequence[BinaryIO] = (), seconds: float | None = None
) -> Outcome:
    """`work(*files)`, or `MemoryError` or `TimeoutError`. `work` and what it returns must pickle."""
    descriptors = [file.fileno() for file in files]
    for file in files:
        file.flush()
    ours, theirs = _processes().Pipe()
    process = _processes().Process(target=_serve, args=(work, len(files), theirs), daemon=True)
    outcome: Outcome | Exception | None = None
    with ours, theirs:
        process.start()
        theirs.close()
        with suppress(EOFError, ConnectionError):
            for descriptor in descriptors:
                send_handle(ours, descriptor, process.pid)
            if ours.poll(seconds):
                outcome = ours.recv()
            else:
                process.kill()
                outcome = TimeoutError()
    process.join()
    status = process.exitcode
    process.close()
    if outcome is None and status in _OUT_OF_MEMORY:
        raise MemoryError
    if outcome is None:
        raise RuntimeError(f"The process that did this work ended with status {status}.")
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@cache
def _processes() -> ForkServerContext:
    """Forked from a server that has imported polars, but never used it, a process starts in milliseconds."""
    os.environ.update(_ENVIRONMENT)
    context = multiprocessing.get_context("forkserver")
    # Arrow would import its functions on first use, anew in each process.
    context.set_forkserver_preload(
        [
            __name__,
            "app.uploads.graphs",
            "app.uploads.datasets",
            "pyarrow.compute",
            "netlasso.tables.inputs",
            "app.cli",
        ]
    )
    return context


def _serve(work: Callable[..., object], n_files: int, api: Connection) -> None:
    with suppress(OSError):  # Only Linux has it.
        Path("/proc/self/oom_score_adj").write_text("1000")
    files = [os.fdopen(recv_handle(api), "rb") for _ in range(n_files)]
    threading.Thread(target=_end_with, args=[api], daemon=True).start()
    for file in files:
        file.seek(0)
    ForkingPickler.register(pl.DataFrame, _in_slices)
    try:
        api.send(work(*files))
    except Exception as error:
        error.add_note(traceback.format_exc())  # A pickle leaves the traceback behind.
        api.send(error)


def _in_slices(frame: pl.DataFrame) -> tuple[Callable[..., pl.DataFrame], tuple[object, ...]]:
    """Unpickling holds the GIL for the whole of each object."""
    return _joined, ([frame[at].get_columns() for at in slices(max(len(frame), 1))],)


def _joined(blocks: list[list[pl.Series]]) -> pl.DataFrame:
    return pl.concat(map(pl.DataFrame, blocks), rechunk=True)


def _end_with(api: Connection) -> None:
    """Nobody would learn the outcome once the API has gone."""
    api.poll(None)
    os._exit(0)
