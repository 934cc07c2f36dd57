"""Lines of a sheet or of delimited text that are about the table, and no rows of it."""

import re
from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import polars as pl

from netlasso.errors import quoted
from netlasso.tables import units
from netlasso.tables.expected import number_columns
from netlasso.tables.numbers import is_number
from netlasso.tables.table import is_missing_number

MAX_FOOTER_ROWS = 50
LABEL = (
    r"(?i)^(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|(?:last )?updated|(?:exported|generated"
    r"|downloaded|retrieved)(?: on| at| by| from)?) ?:(?:\s|$)|^(?:©|\(c\) |copyright (?:©|\(c\)|[0-9]{4}))"
)

_SAMPLE_ROWS = 200
_HEADING = re.compile(r"(?i)(?:foot)?notes?|sources?")
_UNIT = (
    rf"^(?:[(\[].{{1,20}}[)\]]|(?:in )?(?:{units.ANY})(?:(?:/| per ).{{1,12}})?|°[CFNE]?|(?i:deg(?:rees?)?"
    r"(?:[ _]?[CFNET]|[ _](?:north|east))?|s|sec|seconds|min|minutes|h|hours|days|years|yrs?|met(?:er|re)s"
    r"|miles|feet|dollars|euros|percent|count|[km]?wh?|[hk]?pa|pp[mb]|[mµ]g/.{1,3}))$"
)


Lines = dict[int, tuple[str | None, ...]]


class _Row(NamedTuple):
    cells: Sequence[str | None]
    # Whether it has the table's number of cells.
    fits: bool
    follows_gap: bool

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell is not None]

    @property
    def is_labeled(self) -> bool:
        return any(re.match(LABEL, cell) for cell in self.filled[:1])

    @property
    def may_be_note(self) -> bool:
        return not self.fits or len(self.filled) * 2 <= len(self.cells) or self.is_labeled


def is_row_of_units(cells: pl.DataFrame) -> bool:
    """Whether the first row has no number, and mostly known units above the columns of numbers."""
    row = pl.Series(cells.row(0), dtype=pl.String)
    if cells.height < 2 or is_number(row).any() or not row.str.contains(_UNIT).any():
        return False
    heads = row.filter(number_columns(cells.slice(1)) & ~is_missing_number(row))
    return len(heads) > 0 and heads.str.contains(_UNIT).sum() * 2 >= len(heads)


def find_footer(body: pl.DataFrame, lines: pl.Series, misfits: Lines) -> Lines:
    """`misfits` are the last lines that have too few or too many cells to be in `body`."""
    found = dict(zip(lines.tail(MAX_FOOTER_ROWS), body.tail(MAX_FOOTER_ROWS).rows(), strict=True)) | misfits
    last: dict[int, _Row] = {}
    for line, previous in pairwise(sorted(found, reverse=True)[:MAX_FOOTER_ROWS]):
        n_breaks = sum(cell.count("\n") for cell in found[previous] if cell)
        if not (row := _Row(found[line], line not in misfits, line - previous > 1 + n_breaks)).may_be_note:
            break
        last = {line: row} | last
    if not last:
        return {}
    above = body.head(int((lines < min(last)).sum())).tail(_SAMPLE_ROWS)
    n_notes = _count_notes(list(last.values()), above)
    return {line: found[line] for line in list(last)[len(last) - n_notes :]}


def tell(skipped: Lines, what: str) -> str:
    first, last = min(skipped), max(skipped)
    which = f"Line {first} was" if first == last else f"Lines {first} to {last} were"
    texts = (" ".join(filter(None, cells)) for cells in skipped.values())
    return f"{which} skipped as {what}: {quoted(texts, 5)}."


def _count_notes(last: Sequence[_Row], above: pl.DataFrame) -> int:
    """How many of the `last` rows are notes. Each may be one, and `above` has the rows that precede them.

    An unlabeled row is as empty as a note, so the notes start only at one that no row could be.
    """
    if above.is_empty():
        return 0
    holds_numbers = number_columns(above).to_list()
    is_astray = [row.cells[0] is None and not above.to_series().has_nulls() for row in last]
    for place, row in enumerate(last):
        strays = pl.Series(list(compress(row.cells, holds_numbers)), dtype=pl.String)
        is_misplaced = is_astray[place] and _are_words(row.filled) and not is_missing_number(strays).all()
        if is_misplaced or _is_remark(row, above):
            is_scattered = is_astray[place] and sum(is_astray) > 1
            return len(last) - _top(last, place, is_scattered=is_scattered)
    return 0


def _is_remark(row: _Row, above: pl.DataFrame) -> bool:
    """Whether it starts with a label such as `Source:`, or with far more words than its column has."""
    if not row.filled:
        return False
    column = above.to_series(row.cells.index(row.filled[0])).drop_nulls()
    if row.is_labeled:
        return not column.str.contains(LABEL).any()
    most = max((len(cell.split()) for cell in column), default=1)
    n_words = sum(any(map(str.isalpha, word)) for word in row.filled[0].split())
    return n_words > (most if row.follows_gap and len(row.filled) == 1 else 2 * most)


def _top(last: Sequence[_Row], place: int, *, is_scattered: bool) -> int:
    """The row above a sure note is one too if it is a heading, or words after a gap or among strewn ones."""
    if not place or last[place].follows_gap:
        return place
    row = last[place - 1]
    is_heading = _HEADING.fullmatch(" ".join(row.filled)) is not None
    return place - (is_heading or (_are_words(row.filled) and (is_scattered or row.follows_gap)))


def _are_words(cells: Sequence[str]) -> bool:
    return not any(" " not in cell and re.search("[0-9]", cell) for cell in cells)
