"""A table of text cells, typed only when a column is used."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.errors import Invalid, quoted
from netlasso.tables import dates, numbers, units
from netlasso.tables.schemas import ColumnSummary, ColumnType, DecimalMark, Reading

_MISSING = r"na|n/a|n\.a\.|#n/a|<na>|-?nan|null|\\n|\?"
# These stand for a missing number, but are fair names for a category.
_MISSING_NUMBER = rf"{_MISSING}|none|nil|missing|\.|[\-\u2013\u2014]+"
_BOOLEAN = r"(?i)^(?:true|false|yes|no)$"
# Amounts and overflows: meant as numbers, so they must not pass for categories.
_UNIT = r"[kcm]?m[2²]?|k?g|lbs?|mi|(?:sq ?)?ft|usd|eur|gbp"
_NEARLY_NUMBER = (
    rf"(?i)^[(+\-\p{{Sc}} ]*(?:[0-9][0-9., ]*(?:e[+\-]?[0-9]+| (?:{_UNIT}))?|inf|infinity)[)%\-\p{{Sc}}\s]*$"
)
_SHOWN_FAULTS = 5
_DOTTED_CODE = r"^[0-9]+(?:\.[0-9]+){2,}$"


@dataclass(frozen=True)
class Table:
    """`cells` holds the text as typed, less surrounding space; an empty cell is null."""

    cells: pl.DataFrame
    lines: pl.Series
    reading: Reading
    # The nodes that a graph's file declares, whether or not an edge names them.
    nodes: pl.Series | None = field(default=None, kw_only=True)

    @property
    def columns(self) -> list[str]:
        return self.cells.columns

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def line(self, row: int) -> int:
        """Where a row stands in the file, from 1. In JSON, its place in the list."""
        return int(self.lines[int(row)])

    def text(self, column: str) -> pl.Series:
        return self.cells.get_column(require_column(column, self.columns))

    def categories(self, column: str) -> pl.Series:
        """The text, with null for the usual spellings of "missing"."""
        cells = self.text(column)
        return cells.set(_is_missing(cells, _MISSING), None)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where the cell is missing. Any other cell that is not a finite number is refused."""
        values, unreadable = self._parse(column)
        self.refuse_cells(column, unreadable, lambda cell: _why_unreadable(cell, self.unit(column)))
        return values.to_numpy(writable=True)

    def unit(self, column: str) -> str | None:
        """The currency or unit that most of the column's cells have."""
        cells = self.text(column).drop_nulls()
        if not cells.cast(pl.Float64, strict=False).has_nulls():
            return None
        return units.usual(cells.filter(~is_missing_number(cells)))

    def non_numbers(self, column: str) -> pl.Series:
        """A mask of the cells that are neither numbers nor missing."""
        return self._parse(column)[1]

    def date_form(self, column: str) -> str:
        """How a `date` column is written."""
        cells = self._filled(column)
        form, *rivals = dates.best_forms(cells, self.reading.date_order)
        if rivals:
            one, other = dates.parse(cells, form), dates.parse(cells, rivals[0])
            row = one.ne_missing(other).arg_true()[0]
            cause = (
                f"{quoted([cells[row]])} puts the day first or the month, and other cells do the opposite"
                if one[row] is None or other[row] is None
                else f"{quoted([cells[row]])} is {dates.spell(one[row])} or {dates.spell(other[row])}, and "
                "no day above 12 in the column shows whether the day or the month comes first"
            )
            mend = "Upload the file with `date_order=day_first` or `date_order=month_first`"
            raise self.refusal(
                column, row, f"{cause}. {mend}, or write dates like {dates.example(dates.ISO)}."
            )
        return form

    def days(self, column: str, form: str) -> NDArray[np.float64]:
        """Dates as days since 1970, and NaN where the cell is missing. Any other cell is refused."""
        cells, form = self._filled(column), dates.in_order(form, self.reading.date_order)
        days = dates.parse(cells, form)
        self.refuse_cells(
            column,
            days.is_null() & cells.is_not_null(),
            lambda cell: (
                f"{quoted([cell])} is not a date in the column's form. Write it like {dates.example(form)}."
            ),
        )
        return days.to_numpy(writable=True)

    def refusal(self, column: str, row: int, reason: str) -> Invalid:
        """An error that points at one cell."""
        line, value = self.line(row), self.text(column)[int(row)]
        detail = f"{self.reading.place} {line}, column {column!r}: {reason}"
        return Invalid(detail, column=column, line=line, value=value)

    def refuse_cells(self, column: str, faulty: pl.Series, why: Callable[[str], str]) -> None:
        """Point at the first faulty cell, if there is one, and show the other spellings that are."""
        if not faulty.any():
            return
        rows = faulty.arg_true()
        cells = self.text(column).gather(rows)
        reason = why(cells[0])
        if len(rows) > 1:
            others = cells.slice(1).drop_nulls().unique(maintain_order=True).head(_SHOWN_FAULTS)
            examples = f", such as {quoted(others)}" if len(others) else ""
            reason += f" The column has {len(rows) - 1:,} more like it{examples}."
        raise self.refusal(column, rows[0], reason)

    def type_of(self, column: str) -> ColumnType:
        return (
            "number"
            if _is_mostly_numbers(self.text(column), *self._parse(column))
            else self._words(column).type
        )

    def summary(self, column: str) -> ColumnSummary:
        cells = self.text(column)
        values, unreadable = self._parse(column)
        if not _is_mostly_numbers(cells, values, unreadable):
            return self._words(column)
        filled = values.is_not_null() | unreadable
        return ColumnSummary.model_validate(
            {
                "name": column,
                "type": "number",
                "missing": self.n_rows - filled.sum(),
                "distinct": cells.filter(filled).n_unique(),
                "zeros": (values == 0).sum(),
                "min": values.min(),
                "max": values.max(),
                "invalid": unreadable.sum(),
            }
        )

    def _words(self, column: str) -> ColumnSummary:
        """The summary of a column that is not one of numbers."""
        words, n_invalid = self._filled(column).drop_nulls(), 0
        kind: ColumnType = "date"
        if forms := dates.best_forms(words, self.reading.date_order):
            n_invalid = dates.parse(words, forms[0]).null_count()
        else:
            words = self.categories(column).drop_nulls()
            kind = "boolean" if words.str.contains(_BOOLEAN).all() else "text"
        return ColumnSummary(
            name=column,
            type=kind if len(words) else "empty",
            missing=self.n_rows - len(words),
            distinct=words.n_unique(),
            invalid=n_invalid,
        )

    def _filled(self, column: str) -> pl.Series:
        cells = self.text(column)
        return cells.set(is_missing_number(cells) | (cells == "NaT"), None)

    def _parse(self, column: str) -> tuple[pl.Series, pl.Series]:
        """The column's numbers, and a mask of the cells that are neither numbers nor missing."""
        cells = self.text(column)
        values = numbers.parse(cells, self.reading.decimal)
        unreadable = values.is_null() & cells.is_not_null()
        if unreadable.any():
            filled = ~is_missing_number(cells)
            # Most columns of words end here, for the price of a sample.
            if unit := units.usual(cells.filter(filled)):
                values = _parse_amounts(cells, unit, self.reading.decimal)
            unreadable = values.is_null() & filled
        return values, unreadable


def require_column(column: str, columns: Sequence[str]) -> str:
    if column in columns:
        return column
    by_lowercase = {name.lower(): name for name in columns}
    close = difflib.get_close_matches(column.lower(), by_lowercase, n=1)
    hint = f" Did you mean {by_lowercase[close[0]]!r}?" if close else ""
    raise Invalid(
        f"There is no column {column!r}.{hint} The columns are {quoted(columns, 30)}.", column=column
    )


def trimmed(cells: pl.Series) -> pl.Series:
    """Cells as a `Table` holds them."""
    return cells.str.strip_chars().replace("", None)


def is_missing_number(cells: pl.Series) -> pl.Series:
    return _is_missing(cells, _MISSING_NUMBER)


def _parse_amounts(cells: pl.Series, unit: str, decimal: DecimalMark | None) -> pl.Series:
    """Null in another unit. Bare 5000 among acres may be square feet, so only money and 0 can go without."""
    bare, found = units.split(cells)
    values = numbers.parse(bare, decimal)
    fits = (found == unit).fill_null((values == 0) | units.is_currency(unit))
    return values.set(~fits.fill_null(False), None) / (100 if unit == units.PERCENT else 1)


def _is_mostly_numbers(cells: pl.Series, values: pl.Series, unreadable: pl.Series) -> bool:
    """A typo does not make a column text."""
    others = cells.filter(unreadable)
    n_words = int((~others.str.contains(_NEARLY_NUMBER) | others.str.contains(_DOTTED_CODE)).sum())
    n_filled = values.count() + len(others)
    return n_filled > 0 and n_words <= n_filled / 2


def _is_missing(cells: pl.Series, spellings: str) -> pl.Series:
    return cells.str.contains(f"(?i)^(?:{spellings})$").fill_null(True)


def _why_unreadable(cell: str, unit: str | None) -> str:
    bare, found = units.split(pl.Series([cell]))
    is_number = numbers.is_number(bare).all()
    if is_number and found.item() != unit and (found.item() or not units.is_currency(unit or "")):
        usual = f"are in {unit!r}" if unit else "have no unit, or no common one"
        return f"{quoted([cell])} is unlike the column's other numbers, which {usual}. Write all alike."
    if is_number and ("," in cell or "." in cell):
        return (
            f"{quoted([cell])} depends on the decimal mark, which the file leaves open or uses otherwise. "
            "Correct it, or send the file with `decimal=.` or `decimal=,`."
        )
    return f"{quoted([cell])} is not a finite number. Write it like -12.5, or declare it `missing`."
