"""Where a file is read: a small one on a thread, a large one in a process of its own.

That process shares neither the GIL nor polars' threads with the API. Its memory goes back when it ends,
and if there is too little, it is the one that is killed.
"""

import multiprocessing
import os
import re
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from multiprocessing.context import ForkServerContext
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from typing import BinaryIO, TypeVar

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import UploadFile

from app.config import settings
from app.web.files import SMALL_FILE_BYTES
from netlasso.errors import TooLarge

Stored = TypeVar("Stored")

# Compressed and binary formats have such a byte in their header, and may unpack to far more than their size.
_PACKED = re.compile(rb"[\x00-\x08]")
_HEADER_BYTES = 64
_PACKING_RATIO = 1000
# From the kernel when memory runs out, and from polars when it is refused some.
_OUT_OF_MEMORY = (-signal.SIGKILL, -signal.SIGABRT)
_TOO_SLOW = "Reading this file took too many seconds"
_READERS_ENVIRONMENT = {
    # Import no `app` from the working directory.
    "PYTHONSAFEPATH": "1",
    # Return freed memory at once. polars' allocator leaves that to a thread, which a fork loses.
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
    # To say where memory ran out takes memory.
    "RUST_BACKTRACE": "0",
}


async def take(create: Callable[[BinaryIO], Stored], upload: UploadFile) -> Stored:
    if await is_large(upload, SMALL_FILE_BYTES):
        return await take_apart(create, upload)
    return await to_thread.run_sync(create, upload.file)


async def is_large(upload: UploadFile, small_bytes: int) -> bool:
    """Whether it may unpack to more than that."""
    ratio = _PACKING_RATIO if _PACKED.search(await upload.read(_HEADER_BYTES)) else 1
    await upload.seek(0)
    return (upload.size or 0) * ratio > small_bytes


async def take_apart(create: Callable[[BinaryIO], Stored], upload: UploadFile) -> Stored:
    """`create` and what it returns must pickle."""
    return await to_thread.run_sync(_create_apart, create, upload.file, limiter=_turns())


@cache
def _turns() -> CapacityLimiter:
    return CapacityLimiter(settings().large_uploads)


@cache
def _processes() -> ForkServerContext:
    """Forked from a server that has imported polars, but never used it, a process starts in milliseconds."""
    os.environ.update(_READERS_ENVIRONMENT)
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


def _create_apart(create: Callable[[BinaryIO], Stored], file: BinaryIO) -> Stored:
    descriptor = file.fileno()
    file.flush()
    ours, theirs = _processes().Pipe()
    process = _processes().Process(target=_serve, args=(create, theirs), daemon=True)
    outcome: Stored | Exception | None = None
    seconds = settings().max_read_seconds
    with ours, theirs:
        process.start()
        theirs.close()
        with suppress(EOFError, ConnectionError):
            send_handle(ours, descriptor, process.pid)
            if ours.poll(seconds):
                outcome = ours.recv()
            else:
                process.kill()
                outcome = settings().refusal(
                    "max_read_seconds", _TOO_SLOW, "Send a smaller one, as CSV or Parquet"
                )
    process.join()
    status = process.exitcode
    process.close()
    if isinstance(outcome, MemoryError) or (outcome is None and status in _OUT_OF_MEMORY):
        raise TooLarge(
            "The service ran out of memory while it read this file. Send a smaller one, "
            "or give the API more memory: about five times the size of the file as CSV.",
            field="file",
        )
    if outcome is None:
        raise RuntimeError(f"The process that read the upload ended with status {status}.")
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _serve(create: Callable[[BinaryIO], object], api: Connection) -> None:
    with suppress(OSError):  # Only Linux has it.
        Path("/proc/self/oom_score_adj").write_text("1000")
    with os.fdopen(recv_handle(api), "rb") as file:
        threading.Thread(target=_end_with, args=[api], daemon=True).start()
        file.seek(0)
        try:
            api.send(create(file))
        except Exception as error:
            error.add_note(traceback.format_exc())  # A pickle leaves the traceback behind.
            api.send(error)


def _end_with(api: Connection) -> None:
    """Nobody would learn the upload's id once the API has gone."""
    api.poll(None)
    os._exit(0)
