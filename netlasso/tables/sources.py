"""Paths, open files and frames as files to read. The client uses it, so it loads no library of arrays."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

type Source = str | os.PathLike[str] | bytes | BinaryIO | pd.DataFrame | pl.DataFrame


@contextmanager
def opened(source: Source) -> Iterator[BinaryIO]:
    """A file that can be read again from its start. One that is open already is read from where it stands."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            yield file if file.seekable() else io.BytesIO(file.read())
    elif isinstance(source, io.TextIOBase):
        raise TypeError('Open the file in binary mode, as with `open(path, "rb")`.')
    elif callable(getattr(source, "read", None)):
        yield io.BytesIO(cast(BinaryIO, source).read())
    else:
        yield io.BytesIO(source if isinstance(source, bytes) else as_parquet(source))


def name_of(source: Source) -> str | None:
    path = getattr(source, "name", None) if isinstance(source, io.IOBase) else source
    return Path(path).name[:200] if isinstance(path, str | os.PathLike) else None


def as_parquet(frame: Any) -> bytes:
    """Unlike text, it keeps the types of columns, and every digit of a number or an id."""
    file = io.BytesIO()
    if hasattr(frame, "write_parquet"):
        frame.write_parquet(file, compression="lz4", statistics=False)
    elif hasattr(frame, "to_parquet"):
        frame = frame.rename(columns=str)
        for place, (_, column) in enumerate(frame.items()):
            if hasattr(column.dtype, "fill_value"):
                frame.isetitem(place, column.sparse.to_dense())
            elif column.dtype.kind == "O":
                frame.isetitem(place, _storable(column))
        # An index without a name only numbers the rows.
        frame.to_parquet(file, index=any(frame.index.names))
    else:
        kinds = "a path, bytes, a binary file, or a pandas or polars DataFrame"
        raise TypeError(f"Give {kinds}, not {type(frame).__name__}.")
    return file.getvalue()


def _storable(column: pd.Series[Any]) -> pd.Series[Any]:
    """Parquet takes one plain type to a column. As text, a word among numbers gets the reader's message."""
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.dtype.kind == "O":
        return column.astype("string").astype("category")
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.Series(column.dt.to_timestamp())
    if column.dtype != "object" or pd.api.types.infer_dtype(column) == "decimal":
        return column
    # Booleans or numbers with gaps are objects too, and keep their type.
    typed = column.convert_dtypes()
    return typed if typed.dtype.kind in "biuf" else column.astype("string")
