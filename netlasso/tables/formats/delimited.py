"""CSV, TSV and columns parted by spaces: find the table among its titles and comments."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.tables import numbers
from netlasso.tables.encoding import choose_encoding, decode_in_blocks
from netlasso.tables.records import WHITESPACE, Records, detect_delimiter, number_lines
from netlasso.tables.schemas import DELIMITERS, Reading, ReadOptions
from netlasso.tables.shape import Header, Shape, check_names
from netlasso.tables.table import Table
from netlasso.threads import map_blocks

_DELIMITER_NAMES = {delimiter: name for name, delimiter in DELIMITERS.items()}
_MAX_TITLE_ROWS = 20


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
    opening, (cells, rows, echoes, misfits) = _parse(records, width, delimiter)

    header = None if options.header is False else _find_header(opening, cells, shape, options.header)
    header_line = 0 if header is None else rows["line"][header]
    _refuse_misfits(misfits.filter(pl.col("line") > header_line), width, delimiter)

    is_data = (pl.col("line") > header_line) & ~(pl.col("remark") & shape.is_edge_list)
    if header is not None:
        repeats = echoes.filter(pl.col("text") == opening.filter("fits")["text"][header])["line"]
        if len(repeats) > 1:
            is_data &= ~pl.col("line").is_in(repeats.implode())
    keep = rows.select(is_data).to_series()
    if not keep.any():
        raise Invalid(
            "The file has a header or comments, but no rows. With curl, send it with `--data-binary`: "
            "`-d` drops the line ends.",
            field="file",
        )
    body = _where(keep, cells)
    if header is not None:
        body = _name_columns(body, cells.row(header), header_line)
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
    return Table(body, _where(keep, rows)["line"], reading)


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
        if len(top := (~opening["remark"]).arg_true()) >= _MAX_TITLE_ROWS:
            opening = opening.head(top[_MAX_TITLE_ROWS - 1] + 1)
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


def _find_header(
    frame: pl.DataFrame, cells: pl.DataFrame, shape: Shape, is_promised: bool | None
) -> int | None:
    """The header's place in `cells`, which holds the rows of `frame` that fit the table."""
    places = frame.with_columns(place=pl.col("fits").cum_sum().cast(pl.Int64) - 1)
    top = places.filter(~pl.col("remark")).head(_MAX_TITLE_ROWS)

    def judge(place: int) -> Header:
        return shape.judge_header(pl.Series(cells.row(place), dtype=pl.String), cells.slice(place + 1))

    verdicts = {place: judge(place) for place in _header_candidates(top, cells, shape)}
    likely = [place for place, verdict in verdicts.items() if verdict >= Header.LIKELY]
    if likely:
        return max(likely, key=lambda place: (verdicts[place], _count_filled(cells, place), place))
    if not verdicts:
        return None
    first = min(verdicts)
    if first > 0 and judge(first - 1) >= Header.LIKELY:
        return first - 1  # A header that was written as a comment.
    fullest = max(verdicts, key=lambda place: min(_count_filled(cells, place), 2))
    if is_promised:
        return fullest
    # With nothing to tell a header by, only lines of a single cell can pass for titles.
    follows_titles = (top.filter(pl.col("place") < fullest)["extent"] == 1).all()
    is_plausible = verdicts[fullest] == Header.POSSIBLE and follows_titles and not shape.is_edge_list
    return fullest if is_plausible else None


def _header_candidates(top: pl.DataFrame, cells: pl.DataFrame, shape: Shape) -> list[int]:
    """The rows that fit, down to the first that cannot be a title; and one below a block of notes."""
    rows = top.with_columns(follows_gap=pl.col("line").diff() > 1).filter(
        "fits", pl.col("text").is_first_distinct()
    )
    candidates = []
    for place in rows["place"]:
        candidates.append(place)
        # Headings that span columns, as in `Ends,,Values`, leave a gap where an edge has its second end.
        spans_ends = shape.is_edge_list and cells.row(place)[1:2] == (None,)
        if _count_filled(cells, place) * 2 > cells.width and not spans_ends:
            break
    # Notes such as `Exported,2024-01-31` start with a word and end at a blank line.
    for place in rows.filter("follows_gap")["place"].head(1):
        if not numbers.is_number(cells.to_series().head(place)).any():
            candidates.append(place)
    return candidates


def _count_filled(cells: pl.DataFrame, place: int) -> int:
    return sum(cell is not None for cell in cells.row(place))


def _refuse_misfits(misfits: pl.DataFrame, width: int, delimiter: str) -> None:
    if misfits.is_empty():
        return
    row = misfits.row(0, named=True)
    found = row["width"] if row["width"] < width else row["extent"]
    mend = "Complete or remove it" if found < width else "Put quotes around a cell that holds the delimiter"
    raise Invalid(
        f"Line {row['line']} has {found} {'cell' if found == 1 else 'cells'} where the table has {width}: "
        f"{quoted([row['text']])}. {mend}, or pass `delimiter` if it is not {_DELIMITER_NAMES[delimiter]}.",
        line=row["line"],
    )


def _name_columns(body: pl.DataFrame, header: tuple[str | None, ...], line: int) -> pl.DataFrame:
    """A column without a name keeps its number, or goes if it is empty too."""
    check_names(filter(None, header))
    named = [
        (name or column.name, column)
        for name, column in zip(header, body, strict=True)
        if name or column.count()
    ]
    if repeated := [name for name, count in Counter(name for name, _ in named).items() if count > 1]:
        raise Invalid(
            f"Line {line} names a column more than once: {quoted(repeated)}. Give each its own name.",
            column=repeated[0],
            line=line,
        )
    return pl.DataFrame(dict(named))
