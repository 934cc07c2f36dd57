"""A column of labels as classes."""

import numpy as np
import polars as pl

from netlasso.design.node_ids import EXAMPLES
from netlasso.errors import Invalid, quoted
from netlasso.tables.table import Table
from solver.arrays import Floats

MAX_CLASSES = 1000
MAX_CLASS_BYTES = 1000

_TRUE = r"(?i)^(?:true|yes)$"
# From here on, different whole numbers may be one float.
_EXACT_FLOATS = 2.0**53


def read_classes(table: Table, column: str) -> tuple[list[str], Floats]:
    """The classes in order, each in its commonest spelling, and each row's place among them, or NaN."""
    identities = _identities(table, column)
    key = identities.columns
    spellings = identities.with_columns(spelling=table.text(column)).drop_nulls().group_by(*key, "spelling")
    classes = (
        spellings.len()
        .sort(*key, "len", "spelling", descending=[*[False] * len(key), True, False])
        .unique(key, keep="first", maintain_order=True)
        .with_row_index("place")
    )
    _refuse_unwieldy(column, classes["spelling"])
    places = identities.join(classes, on=key, how="left", maintain_order="left")["place"]
    return classes["spelling"].to_list(), places.cast(pl.Float64).to_numpy(writable=True)


def _identities(table: Table, column: str) -> pl.DataFrame:
    """What tells the classes apart and orders them: `1.0` is `1`, and `Yes` is `true`. Null where missing."""
    kind = table.type_of(column)
    if kind == "number" or table.has_codes(column):
        # This refuses a typo, which would otherwise be a class of its own.
        values = table.numbers(column)
        digits = table.text(column).set(pl.Series(np.abs(values) < _EXACT_FLOATS), "")
        return pl.DataFrame({"value": pl.Series(values, nan_to_null=True), "digits": digits})
    words = table.categories(column)
    return pl.DataFrame({"value": words.str.contains(_TRUE) if kind == "boolean" else words})


def _refuse_unwieldy(column: str, classes: pl.Series) -> None:
    if len(classes) > MAX_CLASSES:
        raise Invalid(
            f"The target {column!r} has {len(classes):,} different values, such as "
            f"{quoted(classes.head(EXAMPLES))}, and a classifier takes at most {MAX_CLASSES:,} classes. "
            "If they are ids, name the column of labels in `target`; if quantities, choose another `loss`.",
            field="target",
            column=column,
        )
    if len(too_long := classes.filter(classes.str.len_bytes() > MAX_CLASS_BYTES)):
        raise Invalid(
            f"A class of {column!r} is over {MAX_CLASS_BYTES:,} bytes: {quoted(too_long, 1)}. Shorten it.",
            field="target",
            column=column,
        )
