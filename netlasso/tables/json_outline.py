"""Where JSON nests, found without parsing it and a block at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_IS_MARK = bytes(code in b'"[]{},' for code in range(256))
_STEPS = np.array([(code in b"[{") - (code in b"]}") for code in range(256)])


class Outline(NamedTuple):
    """The brackets and commas of a block that are outside of strings, and the depth after each."""

    block: bytes
    marks: NDArray[np.uint8]
    places: NDArray[np.intp]
    depths: NDArray[np.intp]


def outlines(blocks: Iterable[bytes]) -> Iterator[Outline]:
    """A block may end anywhere."""
    escape, in_string, depth = b"", False, 0
    for block in blocks:
        plain = (escape + block).replace(b"\\\\", b"  ").replace(b'\\"', b"  ")[len(escape) :]
        places = np.frombuffer(plain.translate(_IS_MARK), np.bool_).nonzero()[0]
        marks = np.frombuffer(plain, np.uint8)[places]
        is_quote = marks == ord('"')
        outside = (np.logical_xor.accumulate(is_quote) == in_string) & ~is_quote
        marks = marks[outside]
        depths = depth + _STEPS[marks].cumsum()
        yield Outline(block, marks, places[outside], depths)
        escape = b"\\" if plain.endswith(b"\\") else b""
        in_string ^= bool(np.count_nonzero(is_quote) % 2)
        depth = depths[-1] if len(depths) else depth
