"""The row of totals below a spreadsheet's table."""

import math
import re
from dataclasses import replace

from netlasso.tables import numbers
from netlasso.tables.table import Table

_LABEL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)
_TOLERANCE = 1e-6


def is_announced(table: Table) -> bool:
    return _LABEL.fullmatch(str(table.cells.item(-1, 0))) is not None


def drop(table: Table) -> Table:
    """`Total` may be an id, so the row goes only if each of its numbers is the sum of those above."""
    if table.reading.format not in ("csv", "excel") or table.n_rows < 3 or not is_announced(table):
        return table
    filled = (numbers.parse(cells, table.reading.decimal) for cells in table.cells if cells[-1] is not None)
    checks = [
        math.isclose(values[-1], values[:-1].sum(), rel_tol=_TOLERANCE)
        for values in filled
        if values[-1] is not None
    ]
    if not checks or not all(checks):
        return table
    reading = table.reading.model_copy(update={"skipped_lines": table.reading.skipped_lines + 1})
    return replace(table, cells=table.cells[:-1], lines=table.lines[:-1], reading=reading)
