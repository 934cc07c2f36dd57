"""How much a file may ask of the process that reads it."""

from netlasso.errors import Invalid, TooLarge
from netlasso.limits import limits

# What an empty or repeated cell counts for, though a file may spend nothing on it.
CELL_BYTES = 8


def check_width(n_columns: int) -> None:
    if n_columns > (limit := limits().max_columns):
        raise Invalid(
            f"The table has {n_columns:,} columns, over the limit of {limit:,}. "
            "Send fewer, or raise NETLASSO_MAX_COLUMNS.",
            field="file",
        )


def check_grid(n_rows: int, n_columns: int) -> None:
    check_width(n_columns)
    check_unpacked(n_rows * n_columns * CELL_BYTES)


def check_unpacked(n_bytes: int) -> None:
    if n_bytes > limits().max_unpacked_bytes:
        raise unpacks_too_large()


def unpacks_too_large(mend: str = "Send less") -> TooLarge:
    limit = limits().max_unpacked_bytes
    return TooLarge(
        f"Unpacked, the file is over the limit of {limit:,} bytes. "
        f"{mend}, or raise NETLASSO_MAX_UNPACKED_BYTES.",
        field="file",
        limit=limit,
    )


def check_nesting(depth: int) -> None:
    if depth > (limit := limits().max_nesting):
        raise Invalid(
            f"The file is nested more than {limit} levels deep. Flatten it, or raise NETLASSO_MAX_NESTING.",
            field="file",
        )
