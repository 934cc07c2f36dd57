"""Where a file is read: a small one on a thread, a large one in a process of its own."""

import re
from collections.abc import Callable
from functools import cache
from typing import BinaryIO

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import UploadFile

from app.config import settings
from app.web.files import SMALL_FILE_BYTES
from app.web.processes import run_apart
from netlasso.errors import TooLarge

# Compressed and binary formats have such a byte in their header, and may unpack to far more than their size.
_PACKED = re.compile(rb"[\x00-\x08]")
_HEADER_BYTES = 64
_PACKING_RATIO = 1000
_SMALL_FILES = CapacityLimiter(4)


async def take[Stored](create: Callable[[BinaryIO], Stored], upload: UploadFile) -> Stored:
    if await is_large(upload, SMALL_FILE_BYTES):
        return await take_apart(create, upload)
    return await to_thread.run_sync(create, upload.file, limiter=_SMALL_FILES)


async def is_large(upload: UploadFile, small_bytes: int) -> bool:
    """Whether it may unpack to more than that."""
    ratio = _PACKING_RATIO if _PACKED.search(await upload.read(_HEADER_BYTES)) else 1
    await upload.seek(0)
    return (upload.size or 0) * ratio > small_bytes


async def take_apart[Stored](create: Callable[[BinaryIO], Stored], upload: UploadFile) -> Stored:
    """`create` and what it returns must pickle."""
    try:
        return await to_thread.run_sync(
            run_apart, create, [upload.file], settings().max_read_seconds, limiter=_large_files()
        )
    except TimeoutError:
        what, advice = "Reading this file took too many seconds", "Send a smaller one, as CSV or Parquet"
        raise settings().refusal("max_read_seconds", what, advice) from None
    except MemoryError:
        raise TooLarge(
            "The service ran out of memory while it read this file. Send a smaller one, "
            "or give the API more memory: about five times the size of the file as CSV.",
            field="file",
        ) from None


@cache
def _large_files() -> CapacityLimiter:
    return CapacityLimiter(settings().large_uploads)
