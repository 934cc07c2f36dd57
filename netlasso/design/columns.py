"""A column's cells as numbers, alike from a table and from JSON values.

A number is itself, a boolean 0 or 1, a date its days since 1970, and a category its place among the column's.
NaN stands for an empty cell, and for a category that the labeled rows did not have.
"""

import json
import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.design.node_ids import EXAMPLES
from netlasso.errors import Invalid, quoted
from netlasso.tables import dates
from netlasso.tables.schemas import Reading
from netlasso.tables.table import Table, is_missing_number, trimmed
from solver.arrays import Floats

# Squares of larger numbers, and their sums, overflow.
MAX_MAGNITUDE = 1e100
# The commonest categories are kept: as many as a shared effect can have, and so many with a coefficient.
MAX_CATEGORIES, MAX_FEATURE_CATEGORIES = 300, 64
MAX_CATEGORY_BYTES = 1000

# Codes are categories that are written as numbers, so that `1.0` is `1`.
Kind = Literal["number", "boolean", "date", "category", "code"]
# Makes the error for a column, a row's place and a reason.
Refuse = Callable[[str, int, str], Invalid]

_TRUTHS: dict[Hashable, float] = {"false": 0.0, "no": 0.0, "0": 0.0, "true": 1.0, "yes": 1.0, "1": 1.0}
_PLAIN_NUMBERS = {float, int, bool, type(None)}
# Up to here, parsing dates one by one is quicker than a call of polars.
_FEW_DATES = 50


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    # Commonest first, except that false comes before true.
    categories: tuple[str, ...] = ()
    date_form: str = dates.ISO
    unit: str | None = None

    @classmethod
    def learn(cls, table: Table, name: str, labeled_rows: NDArray[np.bool_], is_categorical: bool) -> Self:
        found = table.type_of(name)
        if found == "boolean":
            return cls(name, "boolean", ("false", "true"))
        if found == "text" or is_categorical:
            kind: Kind = "code" if found == "number" else "category"
            cells = _codes(table, name) if kind == "code" else table.categories(name)
            counts = cells.filter(labeled_rows).drop_nulls().alias("cell").value_counts()
            if not is_categorical:
                _refuse_ids(name, counts)
            return cls(name, kind, _commonest(name, kind, counts))
        if found == "date":
            return cls(name, "date", date_form=table.date_form(name))
        return cls(name, "number", unit=table.unit(name))

    @property
    def is_one_hot(self) -> bool:
        return self.kind in ("category", "code")

    @property
    def features(self) -> list[str]:
        """The names of the coefficients that it has as a feature."""
        if not self.is_one_hot:
            return [self.name]
        return [f"{self.name}={category}" for category in self.categories[:MAX_FEATURE_CATEGORIES]]

    def read(self, table: Table) -> Floats:
        if self.kind == "number":
            self._check_unit(table)
            return _read_numbers(table, self.name)
        if self.kind == "date":
            return table.days(self.name, self.date_form)
        cells = table.text(self.name)
        distinct = cells.drop_nulls().unique()
        places = pl.Series([self._place(cell) for cell in distinct], dtype=pl.Float64)
        found = cells.replace_strict(distinct, places, default=math.nan, return_dtype=pl.Float64)
        values = found.to_numpy(writable=True)
        if self.kind == "boolean" and (odd := np.isnan(values) & ~is_missing_number(cells).to_numpy()).any():
            row = int(odd.argmax())
            raise table.refusal(self.name, row, f"{quoted([cells[row]])} is neither true nor false.")
        return values

    def read_plain(self, cells: list[Any]) -> list[Any] | None:
        """JSON values as `read` would give them, or None unless all are in their usual type and form."""
        if self.kind == "number":
            return cells if _PLAIN_NUMBERS.issuperset(map(type, cells)) else None
        if self.kind == "date":
            if len(cells) > _FEW_DATES:
                return None
            values = [dates.parse_one(cell, self.date_form) if type(cell) is str else None for cell in cells]
        elif list in (types := set(map(type, cells))) or dict in types:
            return None
        else:
            values = [None if cell is None else self._place(_as_text(cell).strip()) for cell in cells]
            if self.is_one_hot:
                return values
        return values if values.count(None) == cells.count(None) else None

    def _check_unit(self, table: Table) -> None:
        if (unit := table.unit(self.name)) not in (None, self.unit):
            fitted = f"in {self.unit!r}" if self.unit else "without a unit"
            reason = f"This is in {unit!r}, and the job's table was {fitted}. Write it as that table did."
            raise table.refusal(self.name, table.text(self.name).is_not_null().arg_true()[0], reason)

    def _place(self, cell: str) -> float | None:
        return self._places.get(_identity(self.kind, cell))

    @cached_property
    def _places(self) -> Mapping[Hashable, float]:
        if self.kind == "boolean":
            return _TRUTHS
        return {_identity(self.kind, name): float(place) for place, name in enumerate(self.categories)}


def read_columns(table: Table, columns: Sequence[Column]) -> Floats:
    """A row per row and a column per column."""
    values = np.empty((table.n_rows, len(columns)))
    for place, column in enumerate(columns):
        values[:, place] = column.read(table)
    return values


def read_numbers(table: Table, names: Sequence[str]) -> Floats:
    return read_columns(table, [Column(name, "number", unit=table.unit(name)) for name in names])


def read_records(records: Sequence[Mapping[str, Any]], columns: Sequence[Column], refuse: Refuse) -> Floats:
    """Like `read_columns`, for JSON objects. Raises `KeyError` for a column that one of them lacks."""

    def read(column: Column, is_quick: bool) -> list[Any] | Floats:
        cells = [record[column.name] for record in records]
        plain = column.read_plain(cells) if is_quick else None
        return column.read(_Records.of(column.name, cells, refuse)) if plain is None else plain

    try:
        values = np.array([read(column, True) for column in columns], np.float64)
        if (np.abs(values) > MAX_MAGNITUDE).any():
            raise OverflowError
    except OverflowError:
        # The table's way says which value is too large.
        values = np.array([read(column, False) for column in columns], np.float64)
    return np.ascontiguousarray(values.reshape(len(columns), len(records)).T)


@dataclass(frozen=True)
class _Records(Table):
    """One key of some JSON objects as a table, whose errors point into the request."""

    refuse: Refuse

    @classmethod
    def of(cls, name: str, cells: list[Any], refuse: Refuse) -> Self:
        for row, cell in enumerate(cells):
            if isinstance(cell, list | dict):
                raise refuse(name, row, "This is a list or an object. Send one value, or null.")
        texts = pl.Series(name, [None if cell is None else _as_text(cell) for cell in cells], pl.String)
        lines = pl.int_range(len(cells), eager=True)
        return cls(trimmed(texts).to_frame(), lines, Reading(format="json"), refuse)

    def refusal(self, column: str, row: int, reason: str) -> Invalid:
        return self.refuse(column, int(row), reason)


def _as_text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else json.dumps(cell) if isinstance(cell, bool) else repr(cell)


def _identity(kind: Kind, cell: str) -> Hashable:
    """What the spellings of one category have in common."""
    if kind == "boolean":
        return cell.lower()
    if kind != "code":
        return " ".join(unicodedata.normalize("NFKC", cell).split())
    try:
        number = Decimal(cell)
    except InvalidOperation:
        return cell
    return number if number.is_finite() else cell


def _read_numbers(table: Table, name: str) -> Floats:
    values = table.numbers(name)
    if (too_large := np.abs(values) > MAX_MAGNITUDE).any():
        reason = f"Numbers beyond {MAX_MAGNITUDE:g} cannot be fitted. Rescale the column, or empty the cell."
        raise table.refusal(name, int(too_large.argmax()), reason)
    return values


def _codes(table: Table, name: str) -> pl.Series:
    """Among numbers, a word that recurs is a code too, such as `5+`. One that stands alone is a typo."""
    cells = table.text(name)
    if (typos := table.non_numbers(name) & cells.is_unique()).any():
        row = typos.arg_true()[0]
        reason = f"{quoted([cells[row]])} occurs once among codes that are numbers. Correct it, or empty it."
        raise table.refusal(name, row, reason)
    return cells.set(is_missing_number(cells), None)


def _refuse_ids(name: str, counts: pl.DataFrame) -> None:
    n_rows = int(counts["count"].sum())
    if len(counts) > max(MAX_FEATURE_CATEGORIES, n_rows / 2):
        raise Invalid(
            f"The column {name!r} has {len(counts):,} different values in {n_rows:,} labeled rows, such as "
            f"{quoted(counts['cell'].bottom_k(EXAMPLES).sort())}, like ids or free text, which tell nothing "
            "about a new row. Leave it out, or name it in `categorical` to keep its commonest values.",
            column=name,
        )


def _commonest(name: str, kind: Kind, counts: pl.DataFrame) -> tuple[str, ...]:
    """The categories to keep, each in its commonest spelling."""
    ranked = counts.sort("count", "cell", descending=[True, False]).head(MAX_CATEGORIES)
    if len(too_long := ranked["cell"].filter(ranked["cell"].str.len_bytes() > MAX_CATEGORY_BYTES)):
        raise Invalid(
            f"A value of {name!r} is over {MAX_CATEGORY_BYTES:,} bytes: {quoted(too_long, 1)}. Shorten it.",
            column=name,
        )
    totals: Counter[Hashable] = Counter()
    spellings: dict[Hashable, str] = {}
    for cell, count in ranked.iter_rows():
        totals[_identity(kind, cell)] += count
        spellings.setdefault(_identity(kind, cell), cell)
    return tuple(spellings[identity] for identity, _ in totals.most_common())
