"""A program that reads a workbook on its input, and writes a line of JSON and then one sheet as CSV.

calamine allocates a sheet's whole rectangle and aborts if it cannot, so one stray cell in a far corner
could take gigabytes or end the API. Here it ends only this process, whose memory is capped. To start
quickly, it imports nothing of the service.
"""

import csv
import io
import json
import re
import resource
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

DAMAGED, LOCKED, TOO_LARGE = 3, 4, 5
# Stands in for a break within a cell, so that each line of the CSV is a row of the sheet.
LINE_BREAK = "\u2028"

_OWN_BYTES = 256 * 1024**2
# Excel keeps 15 digits.
_EXACT_BELOW = 1e15
_NOTES = re.compile(
    r"(?i)\W*(?:read[ _-]?me|notes?|about|info(?:rmation)?|cover(?: sheet| page)?|(?:table of )?contents"
    r"|meta ?data|legend|instructions|(?:data )?dictionary|code ?book|licen[cs]e|documentation)\W*"
)


def export(sheet: str | None, max_bytes: int, max_width: int) -> None:
    data = sys.stdin.buffer.read()
    _cap_memory(_OWN_BYTES + 2 * len(data) + max_bytes)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    worksheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    meant = [
        each.name
        for each in worksheets
        if (each.visible == SheetVisibleEnum.Visible if sheet is None else each.name == sheet)
    ]
    filled, n_tables, chosen = [], 0, None
    for name in meant:
        if not (opened := _open(workbook, name)).height:
            continue
        filled.append(name)
        if len(meant) > 1 and _holds_table(opened):
            n_tables += 1
            chosen = opened if n_tables == 1 else None
        elif not n_tables:
            chosen = opened if len(filled) == 1 else None
    if chosen is None:
        print(json.dumps({"filled": filled, "sheets": [each.name for each in worksheets]}))
        return
    print(json.dumps({"sheet": chosen.name, "width": chosen.width, "filled": filled}))
    if chosen.width <= max_width:
        _write(chosen, max_bytes)


def _holds_table(sheet: CalamineSheet) -> bool:
    """Notes go by their name, or lack two rows of two cells."""
    if _NOTES.fullmatch(sheet.name):
        return False
    wide = (row for row in sheet.iter_rows(empty_as_none=True) if len(row) - row.count(None) > 1)
    return len(list(islice(wide, 2))) == 2


def _open(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _cap_memory(n_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Refused where a lower cap holds already.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (n_bytes, n_bytes))


def _write(sheet: CalamineSheet, max_bytes: int) -> None:
    # The mark settles the encoding.
    sys.stdout.write("\ufeff")
    writer, size = csv.writer(sys.stdout, lineterminator="\n"), 0
    for row in _rows(sheet):
        size += writer.writerow(map(_spell, row) if row.count(None) < len(row) else ())
        if size > max_bytes:
            raise MemoryError


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """From the sheet's first row and its first filled column. A cell merged downwards is in all its rows."""
    left = sheet.start[1] if sheet.start else 0
    spans = defaultdict(list)
    with suppress(MergedCellsNotSupported):
        for (top, column), (bottom, _) in sheet.merged_cell_ranges:
            if 0 <= column - left < sheet.width:
                spans[top].append((column - left, bottom))
    carried: dict[int, tuple[Any, int]] = {}
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True)):
        if carried:
            carried = {place: span for place, span in carried.items() if span[1] >= number}
            for place, (value, _) in carried.items():
                row[place] = value
        for place, bottom in spans.get(number, ()):
            carried[place] = row[place], bottom
        yield row


def _spell(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n").replace("\n", LINE_BREAK)
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        if value.is_integer():
            return str(int(value) if abs(value) < _EXACT_BELOW else value)
        # 1.234 could be a thousand under a decimal comma, but 1.2340 cannot.
        return f"{text}0" if (text := repr(value))[-4:-3] == "." and abs(value) >= 1 else text
    if isinstance(value, CellError):
        return value.value
    return "" if value is None else str(value).lower()


if __name__ == "__main__":
    sys.stdout = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
    try:
        export(**json.loads(sys.argv[1]))
    except MemoryError:
        sys.exit(TOO_LARGE)
    except PasswordError:
        sys.exit(LOCKED)
    except BaseException as error:
        # A panic of calamine has no class that can be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        sys.exit(TOO_LARGE if "limit exceeded" in str(error) else DAMAGED)
