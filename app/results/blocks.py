"""A result's nodes and rows once more, in blocks of columns, which read ten times as fast as table rows.

They are Arrow rather than Parquet, whose fixed costs would be much of a small job's time.
"""

from io import BytesIO
from typing import NamedTuple

import polars as pl


class Block(NamedTuple):
    last_key: str
    is_last: bool
    arrow: bytes

    @classmethod
    def of(cls, frame: pl.DataFrame, key: str, *, is_last: bool) -> "Block":
        arrow = BytesIO()
        frame.write_ipc_stream(arrow, compression="zstd", compat_level=pl.CompatLevel.oldest())
        return cls(as_text(frame[key][-1]), is_last, arrow.getvalue())

    def frame(self, columns: list[str] | None = None) -> pl.DataFrame:
        return pl.read_ipc_stream(self.arrow, columns=columns)


def as_text(key: str | int | None) -> str:
    """Text that sorts as the keys do. None comes before them all."""
    return f"{key:010}" if isinstance(key, int) else key or ""
