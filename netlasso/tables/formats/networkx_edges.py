"""What networkx's `write_edgelist` writes: two ids and a Python dictionary, as in `1 2 {'weight': 2.5}`.

Its own reader passes over a line that it cannot cut, and takes `#` in an id for a comment.
"""

import ast
import re
from collections.abc import Sequence
from typing import Any

from netlasso.errors import Invalid, quoted
from netlasso.tables.expected import Shape
from netlasso.tables.formats.json_rows import Row, tabulate
from netlasso.tables.formats.lines import Line, read_lines
from netlasso.tables.schemas import ReadOptions
from netlasso.tables.table import Table

_EDGE = re.compile(r"(?P<ends>[^{]+)(?P<delimiter>[ \t,;|])(?P<data>\{(?:['\"].*)?\})")
# NumPy's numbers are written as `np.float64(2.5)`.
_NUMPY = re.compile(r"\bnp\.\w+\(([^()]*)\)")
# The nodes of a grid are written as `(0, 1)`.
_TUPLES = re.compile(r"(\([^()]*\)).(\([^()]*\))")


def recognizes(head: Sequence[str]) -> bool:
    return any(map(_EDGE.fullmatch, head[:1]))


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    lines, reading = read_lines(data, options, "networkx")
    reading = reading.model_copy(update={"header": True})
    return tabulate(list(map(_row, lines)), reading, shape, [line.number for line in lines])


def _row(line: Line) -> Row:
    if not (edge := _EDGE.fullmatch(line.text)):
        raise _refusal(line, "does not end in a dictionary, as the first edge does. Complete or remove it.")
    tuples = _TUPLES.fullmatch(edge["ends"])
    ends = (
        tuples.groups() if tuples else [end for end in edge["ends"].split(edge["delimiter"]) if end.strip()]
    )
    if len(ends) != 2:
        raise _refusal(
            line, 'does not start with two ids. If ids hold spaces, write it with delimiter="\\t".'
        )
    # An attribute may be called `source` too.
    named = {
        f"data.{key}" if key in ("source", "target") else str(key): value for key, value in _data(line, edge)
    }
    return {"source": ends[0], "target": ends[1], **named}


def _data(line: Line, edge: re.Match[str]) -> list[tuple[Any, Any]]:
    try:
        return list(ast.literal_eval(_NUMPY.sub(r"\1", edge["data"])).items())
    except ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError:
        raise _refusal(line, "has other than numbers and text in its dictionary. Remove those.") from None


def _refusal(line: Line, reason: str) -> Invalid:
    return Invalid(
        f"Line {line.number} of networkx's edge list, {quoted([line.text])}, {reason}", line=line.number
    )
