"""Workbooks. A sheet becomes CSV, so that its titles and its header are found as in any other table."""

import io
import json
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from typing import Any

import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.limits import limits
from netlasso.tables import numbers
from netlasso.tables.expected import Shape
from netlasso.tables.formats import delimited, excel_process
from netlasso.tables.limits import check_unpacked, check_width, unpacks_too_large
from netlasso.tables.schemas import Reading, ReadOptions
from netlasso.tables.table import Table

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DAMAGED = "The Excel workbook is cut off or damaged. Save it again, and send it with `--data-binary`."


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    if data.startswith(b"PK"):
        _check_archive(data)
    found, text = _export(data, options.sheet)
    if "sheet" not in found:
        raise _no_sheet(found, options.sheet)
    check_width(found["width"])
    sheet = found["sheet"]
    exported = options.model_copy(update={"delimiter": "comma", "encoding": "utf-8"})
    try:
        table = delimited.read(text, exported, shape)
    except Invalid as error:
        raise Invalid(f"Sheet {sheet!r}: {error.detail}", **error.members) from None
    reading = Reading(
        format="excel",
        sheet=sheet,
        # Numbers that were typed as numbers say nothing of the mark in those that were typed as text.
        decimal=options.decimal or numbers.grouped_mark(table.cells),
        decimal_source="shown",
        header=table.reading.header,
        skipped_lines=table.reading.skipped_lines,
    )
    cells = table.cells.select(pl.all().str.replace_all(excel_process.LINE_BREAK, "\n", literal=True))
    names = [name.replace(excel_process.LINE_BREAK, "\n") for name in cells.columns]
    cells = cells.rename(dict(zip(cells.columns, names, strict=True)))
    others = [name for name in found["filled"] if name != sheet]
    passed = [f"The sheet {sheet!r} was read, and {quoted(others)} skipped as notes. `sheet=` picks another."]
    return replace(table, cells=cells, reading=reading, warnings=(*passed * bool(others), *table.warnings))


def _check_archive(data: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        raise Invalid(_DAMAGED, field="file") from None
    if _WORKBOOK_PARTS.isdisjoint(part.filename.lower() for part in parts):
        raise Invalid(
            f"This is a zip archive of {quoted((part.filename for part in parts), 5)}, not an Excel "
            "workbook. Unpack it, and send one file, plain or in gzip.",
            field="file",
        )
    check_unpacked(sum(part.file_size for part in parts))


def _export(data: bytes, sheet: str | None) -> tuple[dict[str, Any], bytes]:
    request = {
        "sheet": sheet,
        "max_bytes": limits().max_unpacked_bytes,
        "max_width": limits().max_columns,
    }
    command = [sys.executable, "-P", excel_process.__file__, json.dumps(request)]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode in (excel_process.TOO_LARGE, -signal.SIGABRT, -signal.SIGKILL):
        raise unpacks_too_large("Clear any stray cell far from the table, send it as CSV")
    if done.returncode == excel_process.LOCKED:
        raise Invalid("The workbook has a password. Save a copy without one.", field="file")
    if done.returncode == excel_process.DAMAGED:
        raise Invalid(_DAMAGED, field="file")
    if done.returncode:
        raise RuntimeError(f"The reader of workbooks failed: {done.stderr.decode(errors='replace')}")
    found, _, text = done.stdout.partition(b"\n")
    return json.loads(found), text


def _no_sheet(found: dict[str, Any], asked: str | None) -> Invalid:
    filled, names = found["filled"], found["sheets"]
    if asked is not None and asked not in names:
        detail = f"The workbook has no sheet {quoted([asked])}. Its sheets are {quoted(names, 30)}."
    elif filled:
        detail = f"The workbook has several filled sheets: {quoted(filled, 30)}. Choose one with `sheet=`."
    elif asked is None:
        detail = f"Every visible sheet is empty. The workbook has {quoted(names, 30)}."
    else:
        detail = f"The sheet {quoted([asked])} is empty. The workbook has {quoted(names, 30)}."
    return Invalid(detail, field="sheet", sheets=names)
