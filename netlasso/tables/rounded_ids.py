import polars as pl

from netlasso.errors import quoted
from netlasso.tables.table import Table

# How the readers of typed cells spell a float that is too large to hold every whole number.
_ROUNDED = r"^-?(?:[0-9](?:\.[0-9]+)?e\+[0-9]{2}|[0-9]{8,16}\.0)$"


def refuse_rounded_ids(table: Table, column: str) -> None:
    """Ids that were rounded before they got here would merge their nodes, or miss them."""
    kind = table.cells.schema.get(column, pl.String())
    if kind.is_integer() or not (kind.is_float() or table.reading.format in ("excel", "parquet")):
        return
    ids = table.text(column)
    if len(rows := ids.str.contains(_ROUNDED).arg_true()):
        reason = (
            f"the id {quoted([ids[rows[0]]])} is stored as a floating-point number, which may have lost its "
            "last digits. Export the ids as text."
        )
        raise table.refusal(column, rows[0], reason)
