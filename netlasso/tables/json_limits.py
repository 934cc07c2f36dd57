"""Limits on JSON, checked before it is parsed: parsing takes many times its size in memory, and recurses."""

import numpy as np

from netlasso.errors import Invalid, TooLarge
from netlasso.limits import limits

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def check(text: bytes) -> None:
    check_size(len(text))
    check_depth(text)


def check_depth(text: bytes) -> None:
    limit = limits().max_nesting
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    if len(marks) > limit and _depth(marks) > limit:
        raise Invalid(
            f"The JSON is nested more than {limit} levels deep. Flatten it, or raise NETLASSO_MAX_NESTING.",
            field="body",
            limit=limit,
        )


def check_size(n_bytes: int, limit: int | None = None, setting: str = "max_json_bytes") -> None:
    if n_bytes > (limit := limit or limits().max_json_bytes):
        raise TooLarge(
            f"The JSON is over the limit of {limit:,} bytes. Send less, or raise NETLASSO_{setting.upper()}.",
            field="body",
            limit=limit,
        )


def _depth(marks: bytes) -> int:
    codes = np.frombuffer(marks, np.uint8)
    is_quote = codes == ord('"')
    brackets = codes[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.where(opens, np.int8(1), np.int8(-1)).cumsum(dtype=np.int32).max(initial=0))
