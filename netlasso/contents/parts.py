"""A model's data is frames by name, each of which is read only when it is needed."""

import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial

import polars as pl

from solver.arrays import AnyArray

Part = Callable[[], pl.DataFrame]

_SPOOL_MEMORY_BYTES = 64 * 1024**2


def held(frame: pl.DataFrame) -> Part:
    return lambda: frame


def of_array(array: AnyArray) -> Part:
    """Row after row, in the one column `value`."""
    return lambda: pl.DataFrame({"value": array.ravel()})


def as_array(part: Part) -> AnyArray:
    return part()["value"].to_numpy(writable=True)


class Spool:
    """Keeps the many steps of a path in a temporary file, which lasts as long as any of its parts."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_SPOOL_MEMORY_BYTES)  # noqa: SIM115
        self._lock, self._size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def put(self, frame: pl.DataFrame) -> Part:
        content = frame.write_ipc_stream(None, compression="lz4").getbuffer()
        with self._lock:
            start = self._file.seek(self._size)
            self._size += self._file.write(content)
        return partial(self._read, start, len(content))

    def _read(self, start: int, length: int) -> pl.DataFrame:
        with self._lock:
            self._file.seek(start)
            content = self._file.read(length)
        return pl.read_ipc_stream(content)
