"""What the readers of formats with named fields share."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.tables.expected import check_names
from netlasso.tables.table import trimmed


def clean_names(names: Sequence[str]) -> list[str]:
    """Names as a header would give them: trimmed, and a number for a column without one."""
    cleaned = [name.strip() or f"column_{place}" for place, name in enumerate(names, start=1)]
    check_names(cleaned)
    if repeated := [name for name, count in Counter(cleaned).items() if count > 1]:
        raise Invalid(
            f"The file names a column more than once: {quoted(repeated)}. Give each its own name.",
            column=repeated[0],
        )
    return cleaned


def clean_cells(cells: pl.Series) -> pl.Series:
    return trimmed(check_text(cells)) if cells.dtype == pl.String else cells


def check_text(cells: pl.Series) -> pl.Series:
    text = cells.struct["text"] if cells.dtype == pl.Struct else cells
    if text.dtype == pl.String and text.str.contains("\0", literal=True).any():
        raise Invalid(f"Column {cells.name!r} holds a NUL character. Remove it.", column=cells.name)
    return cells


def row_numbers(n_rows: int) -> pl.Series:
    return pl.int_range(1, n_rows + 1, dtype=pl.UInt32, eager=True)
