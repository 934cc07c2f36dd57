"""How much a file may ask of the process that reads it."""

import numpy as np

from netlasso.errors import Invalid, Refusal
from netlasso.limits import limits

# What an empty or repeated cell counts for, though a file may spend nothing on it.
CELL_BYTES = 8

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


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
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    if len(marks) <= limits().max_nesting:
        return
    codes = np.frombuffer(marks, np.uint8)
    is_quote = codes == ord('"')
    brackets = codes[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depths = np.where(opens, np.int8(1), np.int8(-1)).cumsum(dtype=np.int32)
    check_nesting(int(depths.max(initial=0)), "body")
