"""A table of cells as its file holds them. Text is typed only when a column is used."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.errors import Invalid, quoted
from netlasso.tables import dates, numbers, units
from netlasso.tables.schemas import ColumnSummary, ColumnType, DateOrder, DecimalMark, Reading

# Makes the error for a column, a row's place and a reason.
Refuse = Callable[[str, int, str], Invalid]

_MISSING = r"na|n/a|n\.a\.|#n/a|<na>|-?nan|null|\\n|\?"
# These stand for a missing number, but are fair names for a category.
_MISSING_NUMBER = rf"{_MISSING}|none|nil|missing|\.|[\-\u2013\u2014]+"
_BOOLEAN = r"(?i)^(?:true|false|yes|no)$"
# Amounts and overflows: meant as numbers, so they must not pass for categories.
_UNIT = r"[kcm]?m[2²]?|k?g|lbs?|mi|(?:sq ?)?ft|usd|eur|gbp"
_NEARLY_NUMBER = (
    rf"(?i)^[(+\-\p{{Sc}} ]*(?:[0-9][0-9., ]*(?:e[+\-]?[0-9]+| (?:{_UNIT}))?|inf|infinity)[)%\-\p{{Sc}}\s]*$"
)
_SHOWN_FAULTS, _SHOWN_LENGTH = 5, 100
_DOTTED_CODE = r"^[0-9]+(?:\.[0-9]+){2,}$"


class Notation(NamedTuple):
    """How a column's numbers are written."""

    unit: str | None = None
    decimal: DecimalMark | None = None
    # The rest of its file had another mark, so the rest of a new file says nothing about this column.
    has_own_decimal: bool = False


@dataclass(frozen=True)
class Table:
    """A column of `cells` holds text, less surrounding space, or numbers, or `with_text`. Empty is null."""

    cells: pl.DataFrame
    lines: pl.Series
    reading: Reading
    # The nodes that a graph's file declares, whether or not an edge names them.
    nodes: pl.Series | None = field(default=None, kw_only=True)
    # What its reader skipped or renamed, and may have been wrong to.
    warnings: tuple[str, ...] = field(default=(), kw_only=True)
    # Columns that stay sparse, each with what makes it dense. In `cells` they are empty.
    sparse: Mapping[str, Callable[[], pl.Series]] = field(default_factory=dict, kw_only=True)

    @property
    def columns(self) -> list[str]:
        return self.cells.columns

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def line(self, row: int) -> int:
        """Where a row stands in the file, from 1. In JSON, its place in the list."""
        return int(self.lines[int(row)])

    def spelled_as(self, names: Iterable[str]) -> Self:
        """With these names for the columns that can only be meant by them."""
        wanted = set(names)
        spare = [column for column in self.columns if column not in wanted]
        found = {name: respelled(name, spare) for name in wanted.difference(self.columns)}
        new = {old: name for name, old in found.items() if old and list(found.values()).count(old) == 1}
        facts = {
            "stored_types": {new.get(old, old): kind for old, kind in self.reading.stored_types.items()},
            "categorical_columns": [new.get(old, old) for old in self.reading.categorical_columns],
            "geometry_columns": {
                new.get(old, old): crs for old, crs in self.reading.geometry_columns.items()
            },
        }
        sparse = {new.get(old, old): each for old, each in self.sparse.items()}
        return replace(
            self, cells=self.cells.rename(new), sparse=sparse, reading=self.reading.model_copy(update=facts)
        )

    def text(self, column: str) -> pl.Series:
        cells = self._cells(column)
        if cells.dtype == pl.Struct:
            return cells.struct["text"].alias(column)
        return numbers.spell(cells) if cells.dtype.is_float() else cells.cast(pl.String)

    def categories(self, column: str) -> pl.Series:
        """The text, with null for the usual spellings of "missing"."""
        cells = self.text(column)
        return cells if self.reading.literal_text else cells.set(_is_missing(cells, _MISSING), None)

    def numbers(self, column: str, learned: Notation | None = None) -> NDArray[np.float64]:
        """NaN where the cell is missing. Any other cell that is not a finite number is refused."""
        if learned and (unit := self.unit(column)) not in (None, learned.unit):
            fitted = f"in {learned.unit!r}" if learned.unit else "without a unit"
            reason = f"This is in {unit!r}, and the job's table was {fitted}. Write it as that table did."
            raise self.refusal(column, self.text(column).is_not_null().arg_true()[0], reason)
        values = self._values(column, learned or Notation())
        if values.null_count() > self._cells(column).null_count():
            unit = (learned or self.notation(column)).unit
            self.refuse_cells(
                column, self._unreadable(column, values), lambda cell: _why_unreadable(cell, unit)
            )
        return values.to_numpy(writable=True)

    def unit(self, column: str) -> str | None:
        """The currency or unit that most of the column's cells have."""
        if self._cells(column).dtype.is_numeric():
            return None
        cells = self.text(column)
        if cells.cast(pl.Float64, strict=False).null_count() == cells.null_count():
            return None
        return units.usual(cells.filter(~is_missing_number(cells)))

    def notation(self, column: str) -> Notation:
        """What `numbers` makes of the column. It has no mark if it needed none and its file showed none."""
        if self._cells(column).dtype.is_numeric():
            return Notation()
        cells, unit, usual = self._written(column), self.unit(column), self.reading.decimal
        if not cells.str.contains("[.,]").any():
            return Notation(unit, None if self.reading.decimal_source == "assumed" else usual)
        if usual == "." and cells.cast(pl.Float64, strict=False).null_count() == cells.null_count():
            return Notation(unit, usual)
        decimal = numbers.habit(units.split(cells)[0] if unit else cells) or usual
        return Notation(unit, decimal, self.reading.format == "csv" and decimal == "," != usual)

    def parsed(self, column: str) -> pl.Series:
        """The numbers, with null for any other cell."""
        return self._values(column, Notation())

    def non_numbers(self, column: str) -> pl.Series:
        """A mask of the cells that are neither numbers nor missing."""
        return self._parse(column)[1]

    def has_codes(self, column: str) -> bool:
        """Whether the file stores it as categories, and all of them are numbers."""
        if column not in self.reading.categorical_columns:
            return False
        return self._parse(column)[0].count() == self.text(column).count() > 0

    def date_form(self, column: str, order: DateOrder | None = None) -> str:
        """How the column's dates are written. `order` settles what neither it nor the caller does."""
        cells = self._filled(column)
        form, *rivals = dates.best_forms(cells, self.reading.date_order) or [""]
        if rivals and order is None:
            one, other = dates.parse(cells, form), dates.parse(cells, rivals[0])
            row = int((~np.isclose(one, other, rtol=0, equal_nan=True)).argmax())
            cause = (
                f"{quoted([cells[row]])} puts the day first or the month, and other cells do the opposite"
                if np.isnan(one[row] + other[row])
                else f"{quoted([cells[row]])} is {dates.spell(one[row])} or {dates.spell(other[row])}, and "
                "no day above 12 in the column shows whether the day or the month comes first"
            )
            advice = "Send the file with `date_order=day_first` or `date_order=month_first`"
            raise self.refusal(
                column, row, f"{cause}. {advice}, or write dates like {dates.example(dates.ISO)}."
            )
        return dates.in_order(form, order) if rivals else form or dates.ISO

    def days(
        self, column: str, form: str, order: DateOrder | None = None, first_year: int = dates.FIRST_YEAR
    ) -> dates.Days:
        """Days since 1970, and NaN where the cell is missing. Any other cell is refused.

        Cells that `form` does not fit may be in another. `order` is for those, if `form` has none.
        """
        cells, form = self.text(column), dates.in_order(form, self.reading.date_order)
        days = dates.parse(cells, form, first_year)
        if np.isnan(days).sum() > cells.null_count():
            is_filled = self._filled(column).is_not_null()
            if (is_filled & pl.Series(np.isnan(days))).any():
                days = self._other_days(column, days, dates.order_of(form) or order, first_year)
            reason = f"is not a date in the column's form. Write it like {dates.example(form)}."
            faulty = is_filled & pl.Series(np.isnan(days))
            self.refuse_cells(column, faulty, lambda cell: f"{quoted([cell])} {reason}")
        return days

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
        if column in self.reading.geometry_columns:
            return "geometry"
        is_number = self._is_mostly_numbers(column, *self._parse(column))
        return "number" if is_number else self._words(column).type

    def summary(self, column: str) -> ColumnSummary:
        if column in self.reading.geometry_columns:
            cells = self.text(column).drop_nulls()
            return ColumnSummary(
                name=column, type="geometry", missing=self.n_rows - len(cells), distinct=cells.n_unique()
            )
        values, unreadable = self._parse(column)
        if not self._is_mostly_numbers(column, values, unreadable):
            return self._words(column)
        filled = values.is_not_null() | unreadable
        return ColumnSummary.model_validate(
            {
                "name": column,
                "type": "number",
                "missing": self.n_rows - filled.sum(),
                "distinct": self._cells(column).filter(filled).n_unique(),
                "zeros": (values == 0).sum(),
                "negatives": (values < 0).sum(),
                "min": values.min(),
                "max": values.max(),
                "min_line": self._line_or_none(values.arg_min()),
                "max_line": self._line_or_none(values.arg_max()),
                **self._invalid(column, unreadable),
            }
        )

    def _words(self, column: str) -> ColumnSummary:
        """The summary of a column that is not one of numbers."""
        cells = self._filled(column)
        kind: ColumnType = "date"
        if forms := dates.best_forms(words := cells.drop_nulls(), self.reading.date_order):
            is_undated = pl.Series(np.isnan(dates.parse(cells, forms[0])))
            invalid = self._invalid(column, is_undated & cells.is_not_null())
        else:
            words, invalid = self.categories(column).drop_nulls(), {}
            kind = "boolean" if words.str.contains(_BOOLEAN).all() else "text"
        return ColumnSummary(
            name=column,
            type=kind if len(words) else "empty",
            missing=self.n_rows - len(words),
            distinct=words.n_unique(),
            **invalid,
        )

    def _invalid(self, column: str, faulty: pl.Series) -> dict[str, Any]:
        if not faulty.any():
            return {}
        rows = faulty.arg_true()
        spellings = self.text(column).gather(rows).unique(maintain_order=True).head(_SHOWN_FAULTS)
        return {
            "invalid": len(rows),
            "invalid_line": self.line(rows[0]),
            "invalid_values": [each for each in spellings if len(each) <= _SHOWN_LENGTH and "\0" not in each],
        }

    def _line_or_none(self, row: int | None) -> int | None:
        return None if row is None else self.line(row)

    def _filled(self, column: str) -> pl.Series:
        cells = self.text(column)
        return cells.set(is_missing_number(cells) | (cells == "NaT"), None)

    def _cells(self, column: str) -> pl.Series:
        if column in self.sparse:
            return self.sparse[column]().alias(column)
        cells = self.cells.get_column(column, default=None)
        return self.cells[require_column(column, self.columns)] if cells is None else cells

    def _written(self, column: str) -> pl.Series:
        """The text, in which a stored number is 0 or 1: no decimal mark applies to it, or follows from it."""
        cells, text = self._cells(column), self.text(column)
        if cells.dtype == pl.Struct:
            return (cells.struct["number"] != 0).cast(pl.UInt8).cast(pl.String).fill_null(text)
        return text

    def _parse(self, column: str) -> tuple[pl.Series, pl.Series]:
        values = self.parsed(column)
        return values, self._unreadable(column, values)

    def _values(self, column: str, learned: Notation) -> pl.Series:
        cells = self._cells(column)
        if cells.dtype.is_numeric():
            values = cells.cast(pl.Float64)
        else:
            values = self._parse_text(self._written(column), learned)
        if cells.dtype == pl.Struct:
            values *= cells.struct["number"].fill_null(1)
        return numbers.finite(values)

    def _unreadable(self, column: str, values: pl.Series) -> pl.Series:
        """A mask of the cells that are neither numbers nor missing."""
        if values.null_count() == self._cells(column).null_count():
            return pl.Series(np.zeros(len(values), bool))
        return values.is_null() & ~is_missing_number(self.text(column))

    def _parse_text(self, cells: pl.Series, learned: Notation) -> pl.Series:
        decimal, source = self.reading.decimal, self.reading.decimal_source
        if decimal is None or source == "assumed" or (source == "shown" and learned.has_own_decimal):
            decimal = learned.decimal or decimal
        values = numbers.parse(cells, decimal)
        # Most columns of words end here, for the price of a sample.
        if values.count() < cells.count() and (unit := units.usual(cells.filter(~is_missing_number(cells)))):
            return _parse_amounts(cells, unit, decimal)
        return values

    def _other_days(
        self, column: str, days: dates.Days, order: DateOrder | None, first_year: int
    ) -> dates.Days:
        """A file keeps to one form, which need not be the one that gave `days`."""
        other = dates.parse(self.text(column), self.date_form(column, order), first_year)
        return other if np.isnan(other).sum() < np.isnan(days).sum() else days

    def _is_mostly_numbers(self, column: str, values: pl.Series, unreadable: pl.Series) -> bool:
        """A typo does not make a column text."""
        if column in self.reading.categorical_columns:
            return False
        if not unreadable.any():
            return values.count() > 0
        others = self.text(column).filter(unreadable)
        n_words = int((~others.str.contains(_NEARLY_NUMBER) | others.str.contains(_DOTTED_CODE)).sum())
        return n_words <= (values.count() + len(others)) / 2


def with_text(stored: pl.Series, text: pl.Series) -> pl.Series:
    """A column in which some cells are stored numbers, or have more digits than their floats."""
    return pl.DataFrame({"text": text, "number": stored}).to_struct(stored.name)


def respelled(name: str, available: Iterable[str]) -> str | None:
    """The name itself, else the only one that differs from it just in case, spaces and underscores."""
    if name in (names := set(available)):
        return name
    alike = [other for other in names if _plain(other) == _plain(name)]
    return alike[0] if len(alike) == 1 else None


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


def is_missing_word(cell: str) -> bool:
    return re.fullmatch(_MISSING, cell, re.IGNORECASE) is not None


def _parse_amounts(cells: pl.Series, unit: str, decimal: DecimalMark | None) -> pl.Series:
    """Null in another unit. Bare 5000 among acres may be square feet, so only money and 0 can go without."""
    bare, found = units.split(cells)
    values = numbers.parse(bare, decimal)
    fits = (found == unit).fill_null((values == 0) | units.is_currency(unit))
    return values.set(~fits.fill_null(False), None) / (100 if unit == units.PERCENT else 1)


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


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
