"""Paths and frames as the bodies of requests. The server does all the reading."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Table: TypeAlias = "str | os.PathLike[str] | bytes | pd.DataFrame | pl.DataFrame"


@contextmanager
def opened(table: Table) -> Iterator[BinaryIO]:
    """A file that can be sent again from its start."""
    if isinstance(table, str | os.PathLike):
        with Path(table).expanduser().open("rb") as file:
            yield file if file.seekable() else io.BytesIO(file.read())
    else:
        yield io.BytesIO(table if isinstance(table, bytes) else _as_parquet(table))


def name_of(table: Table) -> str | None:
    return Path(table).name[:200] if isinstance(table, str | os.PathLike) else None


def _as_parquet(frame: Any) -> bytes:
    """Unlike text, it keeps every digit of a number or an id."""
    file = io.BytesIO()
    if hasattr(frame, "write_parquet"):
        frame.write_parquet(file, compression="lz4", statistics=False)
    elif hasattr(frame, "to_parquet"):
        # Parquet takes one type to a column. As text, a word among numbers gets the server's own message.
        frame = frame.rename(columns=str)
        loose = [name for name, dtype in frame.dtypes.items() if dtype == "object"]
        # Booleans or whole numbers with gaps are objects too, and keep their type.
        inferred = {name: frame[name].convert_dtypes().dtype for name in loose}
        types = {name: dtype if dtype.kind in "biu" else "string" for name, dtype in inferred.items()}
        # An index without a name only numbers the rows.
        frame.astype(types).to_parquet(file, index=any(frame.index.names))
    else:
        raise TypeError(f"Give a path, bytes, or a pandas or polars DataFrame, not {type(frame).__name__}.")
    return file.getvalue()
