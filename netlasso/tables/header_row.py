"""Which row of delimited text or of a sheet is the header, and the names that it gives."""

import re
from collections import Counter

import polars as pl

from netlasso.tables import notes, numbers
from netlasso.tables.expected import Header, Shape, check_names, number_columns
from netlasso.tables.records import Records
from netlasso.tables.table import is_missing_number

MAX_TITLE_ROWS = 20


def complete_for_r(records: Records, width: int) -> None:
    """`write.table` starts each row with its number in quotes, and the header has no cell for that."""
    top = records.blocks[0]
    if top.height < 2 or not top["width"][0] == width - 1 > 1:
        return
    header, row = top["text"][:2]
    # R puts no other number in quotes. A matrix's rows are named like its columns.
    is_numbered = re.match(r'"[0-9]+"(?!.*"[0-9]*\.[0-9]+")', row)
    is_matrix = row.split(records.separator)[0] == header.split(records.separator)[0]
    if header.startswith('"') and (is_numbered or is_matrix):
        first = top[:1].with_columns(pl.col("width", "extent") + 1, text=pl.lit(records.separator + header))
        records.blocks[0] = pl.concat([first, top[1:]])


def find(frame: pl.DataFrame, cells: pl.DataFrame, shape: Shape, is_promised: bool | None) -> int | None:
    """The header's place in `cells`, which holds the rows of `frame` that fit the table."""
    places = frame.with_columns(place=pl.col("fits").cum_sum().cast(pl.Int64) - 1)
    top = places.filter(~pl.col("remark")).head(MAX_TITLE_ROWS)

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
    candidates, follows_notes = [], False
    for place in rows["place"]:
        if follows_notes and not _outranks_notes(cells, place):
            if _may_be_note(cells, place, is_first=False):
                continue
            break
        candidates.append(place)
        # Headings that span columns, as in `Ends,,Values`, leave a gap where an edge has its second end.
        spans_ends = shape.is_edge_list and cells.row(place)[1:2] == (None,)
        if is_full(cells, place) and not spans_ends:
            follows_notes = _may_be_note(cells, place, is_first=place == rows["place"][0])
            if not follows_notes:
                break
    # Notes such as `Exported,2024-01-31` start with a word and end at a blank line.
    for place in rows.filter("follows_gap")["place"].head(1):
        if not numbers.is_number(cells.to_series().head(place)).any():
            candidates.append(place)
    return candidates


def _may_be_note(cells: pl.DataFrame, place: int, *, is_first: bool) -> bool:
    """Though it fills most columns. A header may leave one unnamed, but seldom does so below a title."""
    row = pl.Series(cells.row(place), dtype=pl.String)
    has_gap = row.slice(1).has_nulls() and not numbers.is_number(row).any()
    is_alone = is_first and number_columns(cells.slice(place + 1)).sum() < 2
    return _is_labeled(cells, place) or (has_gap and not is_alone)


def _outranks_notes(cells: pl.DataFrame, place: int) -> bool:
    """Whether it has a word in every column, and is no row of units."""
    row = pl.Series(cells.row(place), dtype=pl.String)
    is_wordy = not (numbers.is_number(row) | is_missing_number(row)).any()
    return is_wordy and not notes.is_row_of_units(cells.slice(place))


def _is_labeled(cells: pl.DataFrame, place: int) -> bool:
    return re.match(notes.LABEL, cells.item(place, 0) or "") is not None


def is_full(cells: pl.DataFrame, place: int) -> bool:
    return _count_filled(cells, place) > cells.width / 2


def _count_filled(cells: pl.DataFrame, place: int) -> int:
    return sum(cell is not None for cell in cells.row(place))


def name_columns(body: pl.DataFrame, header: tuple[str | None, ...]) -> tuple[pl.DataFrame, list[str]]:
    """A column without a name keeps its number, or goes if it is empty too. A repeated name gets a count."""
    check_names(filter(None, header))
    columns, renamed, taken, counts = {}, [], set(header), Counter[str]()
    for given, column in zip(header, body, strict=True):
        name = first = given or column.name
        while name in columns or (name != given and name in taken):
            counts[first] += 1
            name = f"{first}_{counts[first] + 1}"
        if given or column.count():
            columns[name] = column
            renamed += [name] * (name != first)
    return pl.DataFrame(columns), renamed
