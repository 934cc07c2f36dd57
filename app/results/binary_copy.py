"""Writes a frame in Postgres's binary COPY format, a column at a time instead of a value at a time.

psycopg's `write_row` does as well on plain values, but needs many times the CPU.

Each column becomes an Arrow array of its fields' bytes. Joined row by row, these lie in one buffer just as
the format has them.
"""

import struct
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER = b"\xff\xff"

_FLOAT8_OID = 701
_NULL = struct.pack(">i", -1)


def encode(frame: pl.DataFrame) -> memoryview:
    """The rows of a frame of integers, text, floats and arrays of floats. NaN is written as NULL."""
    rows = _joined(struct.pack(">h", frame.width), *map(_fields, frame))
    _, offsets, data = rows.buffers()
    return memoryview(data)[: np.frombuffer(offsets, np.int64)[len(rows)]]


def _fields(column: pl.Series) -> pa.Array:
    if column.dtype == pl.Float64:
        return _floats(column.to_numpy())
    if column.dtype == pl.Array:
        return _float_arrays(column.to_numpy())
    if column.dtype.is_integer():
        return _numbers(column.fill_null(0).to_numpy(), column.is_not_null().to_numpy())
    return _with_lengths(column.cast(pl.String).to_arrow(compat_level=pl.CompatLevel.oldest()))


def _floats(values: NDArray[np.float64]) -> pa.Array:
    return _numbers(values, ~np.isnan(values))


def _float_arrays(values: NDArray[np.float64]) -> pa.Array:
    elements = pa.LargeListArray.from_arrays(
        np.arange(len(values) + 1) * values.shape[1], _floats(values.ravel())
    )
    # Dimensions, whether NULL may occur, the element type, size, first index.
    header = struct.pack(">5i", 1, 1, _FLOAT8_OID, values.shape[1], 1)
    return _with_lengths(_joined(header, pc.binary_join(elements, _constant(b""))))


def _numbers(values: NDArray[Any], known: NDArray[np.bool_]) -> pa.Array:
    fields = np.empty(len(values), [("length", ">i4"), ("value", values.dtype.newbyteorder(">"))])
    fields["length"], fields["value"] = values.itemsize, values
    whole = _bytes_of(fields)
    return whole if known.all() else pc.if_else(known, whole, _constant(_NULL))


def _with_lengths(values: pa.Array) -> pa.Array:
    values = values.cast(pa.large_binary())
    lengths = pc.binary_length(values).fill_null(-1).to_numpy().astype(">i4")
    return _joined(_bytes_of(lengths), values.fill_null(b""))


def _bytes_of(values: NDArray[Any]) -> pa.Array:
    offsets = np.arange(len(values) + 1, dtype=np.int64) * values.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(values.view(np.uint8))]
    return pa.Array.from_buffers(pa.large_binary(), len(values), buffers)


def _joined(*parts: pa.Array | bytes) -> pa.Array:
    arguments = (_constant(part) if isinstance(part, bytes) else part for part in parts)
    return pc.binary_join_element_wise(*arguments, _constant(b""))


def _constant(value: bytes) -> pa.Scalar:
    return pa.scalar(value, pa.large_binary())
