"""CSV, TSV and columns parted by spaces: find the table among its titles, notes and comments."""

from typing import NamedTuple

import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.tables import header_row, notes, numbers
from netlasso.tables.charsets import choose_encoding, decode_in_blocks
from netlasso.tables.expected import Shape
from netlasso.tables.records import WHITESPACE, Records, detect_delimiter, number_lines
from netlasso.tables.schemas import DELIMITERS, Reading, ReadOptions
from netlasso.tables.table import Table
from netlasso.threads import map_blocks

BARE_COLUMNS = ReadOptions(header=False, delimiter="whitespace", encoding="utf-8")

_DELIMITER_NAMES = {delimiter: name for name, delimiter in DELIMITERS.items()}


class _Parsed(NamedTuple):
    """What is left of records once their text has gone, which takes as much memory as their cells."""

    cells: pl.DataFrame
    # The `line` of each row of cells, and whether it is a `remark`.
    rows: pl.DataFrame
    # The `line` and `text` of the rows that are the same as one that may be the header.
    echoes: pl.DataFrame
    misfits: pl.DataFrame


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    records, delimiter, encoding = _cut(data, options)
    n_records, width = len(records), records.usual_width()
    if options.header is not False:
        header_row.complete_for_r(records, width)
    opening, (cells, rows, echoes, misfits) = _parse(records, width, delimiter)

    header = None if options.header is False else header_row.find(opening, cells, shape, options.header)
    header_line = 0 if header is None else rows["line"][header]
    misfits = misfits.filter(pl.col("line") > header_line)

    is_data = (pl.col("line") > header_line) & ~(pl.col("remark") & shape.is_edge_list)
    if header is not None:
        repeats = echoes.filter(pl.col("text") == opening.filter("fits")["text"][header])["line"]
        if len(repeats) > 1:
            is_data &= ~pl.col("line").is_in(repeats.implode())
    keep = rows.select(is_data).to_series()
    body, lines, warnings = _where(keep, cells), _where(keep, rows)["line"], []
    odd = misfits.tail(notes.MAX_FOOTER_ROWS)
    odd_rows = dict(zip(odd["line"], records.cells(odd, width).rows(), strict=True)) if odd.height else {}
    if footer := notes.find_footer(body, lines, odd_rows):
        n_rows = int((lines < min(footer)).sum())
        body, lines, misfits = body[:n_rows], lines[:n_rows], misfits.filter(pl.col("line") < min(footer))
        warnings.append(notes.tell(footer, "notes below the table"))
    _refuse_misfits(misfits, lines, width, delimiter)
    if body.is_empty():
        raise Invalid(
            "The file has a header or comments, but no rows. With curl, send it with `--data-binary`: "
            "`-d` drops the line ends.",
            field="file",
        )
    if header is not None:
        if wide := {rows["line"][at]: cells.row(at) for at in range(header) if header_row.is_full(cells, at)}:
            warnings.insert(0, notes.tell(wide, "notes above the table"))
        if notes.is_row_of_units(body):
            warnings.append(notes.tell({lines[0]: body.row(0)}, "units"))
            body, lines = body[1:], lines[1:]
        body, renamed = header_row.name_columns(body, cells.row(header))
        if renamed:
            warnings.append(f"Line {header_line} repeats a name. The later columns are {quoted(renamed)}.")
    elif options.header is None and not shape.is_edge_list:
        line = rows["line"][0]
        raise Invalid(
            f"Line {line} looks like data, not a header: {quoted(cells.row(0), 6)}. "
            "Add a row of column names, or pass `header=true` if it is one.",
            line=line,
        )
    decimal, source = (options.decimal, "given") if options.decimal else numbers.decimal_mark(body, delimiter)
    reading = Reading(
        format="csv",
        encoding=encoding,
        delimiter=_DELIMITER_NAMES[delimiter],
        decimal=decimal,
        decimal_source=source,
        header=header is not None,
        skipped_lines=n_records - body.height - (header is not None),
    )
    return Table(body, lines, reading, warnings=tuple(warnings))


def _cut(data: bytes, options: ReadOptions) -> tuple[Records, str, str]:
    encoding = choose_encoding(data, options.encoding)
    if blocks := number_lines(decode_in_blocks(data, encoding)):
        delimiter = (
            DELIMITERS[options.delimiter] if options.delimiter else detect_delimiter(pl.concat(blocks))
        )
        if records := Records.cut(blocks, delimiter, data):
            return records, delimiter, encoding
    raise Invalid(
        "The file is empty. Send it as the body, or as the form field `file`.", field="file", line=1
    )


def _parse(records: Records, width: int, delimiter: str) -> tuple[pl.DataFrame, _Parsed]:
    """The records among which the header is to be found, and all of them parsed. Comments are left out."""
    fits = (pl.col("extent") <= width) & (pl.col("width") >= width)
    # A remark that has the table's width may yet be a header, such as `# of rooms,price`.
    comment = (pl.col("marked") & ~fits) | (pl.col("remark") & (delimiter == WHITESPACE))

    def without_comments(block: pl.DataFrame) -> pl.DataFrame:
        return _where(block.select(~comment).to_series(), block).with_columns(fits=fits)

    opening = pl.DataFrame()
    for block in records.blocks:
        opening = pl.concat([opening, without_comments(block)])
        if len(top := (~opening["remark"]).arg_true()) >= header_row.MAX_TITLE_ROWS:
            opening = opening.head(top[header_row.MAX_TITLE_ROWS - 1] + 1)
            break
    is_echo = pl.col("text").is_in(opening["text"].implode())

    def parse(block: pl.DataFrame) -> _Parsed:
        block = without_comments(block)
        rows = _where(block["fits"], block)
        return _Parsed(
            records.cells(rows, width),
            rows.select("line", "remark"),
            rows.select("line", "text").filter(is_echo),
            block.filter(~pl.col("fits")),
        )

    return opening, _Parsed(*map(pl.concat, zip(*map_blocks(parse, records.drain()), strict=True)))


def _where(keep: pl.Series, frame: pl.DataFrame) -> pl.DataFrame:
    """A filter that copies nothing if it drops only the first rows."""
    n_dropped = len(keep) - int(keep.sum())
    return frame.slice(n_dropped) if keep.slice(n_dropped).all() else frame.filter(keep)


def _refuse_misfits(misfits: pl.DataFrame, lines: pl.Series, width: int, delimiter: str) -> None:
    if misfits.is_empty():
        return
    row = misfits.row(0, named=True)
    found = row["width"] if row["width"] < width else row["extent"]
    advice = "Complete or remove it" if found < width else "Put quotes around a cell that holds the delimiter"
    if found == width - 1 and (lines > row["line"]).all():
        # Without its header, a column of row names would pass for data.
        advice = "Give it a cell for each column, also for one of row names"
    raise Invalid(
        f"Line {row['line']} has {found} {'cell' if found == 1 else 'cells'} where the table has {width}: "
        f"{quoted([row['text']])}. {advice}, or pass `delimiter` if it is not {_DELIMITER_NAMES[delimiter]}.",
        line=row["line"],
    )
