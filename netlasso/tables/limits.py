"""How much a file may ask of the process that reads it."""

from netlasso.errors import Invalid, Refusal
from netlasso.limits import limits
from netlasso.tables.json_outline import outlines

# What an empty or repeated cell counts for, though a file may spend nothing on it.
CELL_BYTES = 8

_JSON_BLOCK_BYTES = 2**17


def check_width(n_columns: int) -> None:
    limits().check("max_columns", n_columns, "The table has {:,} columns", "Send fewer", kind=Invalid)


def check_grid(n_rows: int, n_columns: int) -> None:
    check_width(n_columns)
    check_unpacked(n_rows * n_columns * CELL_BYTES)


def check_unpacked(n_bytes: int) -> None:
    if n_bytes > limits().max_unpacked_bytes:
        raise unpacks_too_large()


def unpacks_too_large(advice: str = "Send less") -> Refusal:
    return limits().refusal("max_unpacked_bytes", "Unpacked, the file has too many bytes", advice)


def check_nesting(depth: int, field: str = "file") -> None:
    limits().check("max_nesting", depth, "This is nested {} levels deep", "Flatten it", field, Invalid)


def check_json_size(n_bytes: int) -> None:
    limits().check("max_json_bytes", n_bytes, "The JSON has {:,} bytes", field="body")


def check_json(text: bytes) -> None:
    """Before it is parsed: parsing takes many times its size in memory, and recurses."""
    check_json_size(len(text))
    blocks = (text[at : at + _JSON_BLOCK_BYTES] for at in range(0, len(text), _JSON_BLOCK_BYTES))
    check_nesting(max((int(each.depths.max(initial=0)) for each in outlines(blocks)), default=0), "body")
