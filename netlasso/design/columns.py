"""A column's cells as numbers, alike from a table and from JSON values.

A number is itself, a boolean 0 or 1, a date its days since 1970, and a category its place among the column's.
NaN stands for an empty cell, and `UNSEEN` for a category that the labeled rows did not have.
"""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.design.node_ids import EXAMPLES
from netlasso.errors import Invalid, quoted
from netlasso.spec import MAX_MAGNITUDE
from netlasso.tables import dates
from netlasso.tables.schemas import DateOrder, DecimalMark
from netlasso.tables.table import Notation, Table, is_missing_number, is_missing_word
from solver.arrays import Floats

# The commonest categories are kept: as many as a shared effect can have, and so many with a coefficient.
MAX_CATEGORIES, MAX_FEATURE_CATEGORIES = 300, 64
MAX_CATEGORY_BYTES = 1000
UNSEEN = float(MAX_CATEGORIES)

# Codes are categories that are written as numbers, so that `1.0` is `1`.
Kind = Literal["number", "boolean", "date", "category", "code", "geometry"]

_TRUTHS: dict[Hashable, float] = {"false": 0.0, "no": 0.0, "0": 0.0, "true": 1.0, "yes": 1.0, "1": 1.0}


@dataclass(frozen=True)
class Column:
    """How a column was read for fitting, so that new cells are read alike. Models store it as JSON."""

    name: str
    kind: Kind
    # Commonest first, except that false comes before true.
    categories: tuple[str, ...] = ()
    date_form: str = dates.ISO
    unit: str | None = None
    decimal: DecimalMark | None = None
    has_own_decimal: bool = False
    # For new dates in another form, where `date_form` shows no order.
    date_order: DateOrder | None = None
    # Of the hundred that two digits can mean. Models that do not name it were fitted with this one.
    first_year: int = 1970
    # The coordinate system of polygons, if their file named one.
    crs: str | None = None

    @classmethod
    def learn(cls, table: Table, name: str, labeled_rows: NDArray[np.bool_], is_categorical: bool) -> Self:
        found = table.type_of(name)
        if found == "geometry":
            raise Invalid(
                f'The column {name!r} holds polygons. Use it as "graph": {{"polygons": ...}}.', column=name
            )
        if found == "boolean":
            return cls(name, "boolean", ("false", "true"))
        if found == "text" or is_categorical:
            kind: Kind = "code" if found == "number" or table.has_codes(name) else "category"
            cells = _codes(table, name) if found == "number" else table.categories(name)
            counts = cells.filter(labeled_rows).drop_nulls().alias("cell").value_counts()
            if not is_categorical and name not in table.reading.categorical_columns:
                _refuse_ids(name, counts)
            return cls(name, kind, _commonest(name, kind, counts))
        if found == "date":
            form, order = table.date_form(name), table.reading.date_order
            return cls(name, "date", date_form=form, date_order=order, first_year=dates.FIRST_YEAR)
        return cls.of_numbers(table, name)

    @classmethod
    def of_numbers(cls, table: Table, name: str) -> Self:
        """For a column that must hold numbers, such as a target or a coordinate."""
        return cls(name, "number", **table.notation(name)._asdict())

    def after(self, earlier: Column | None) -> Self:
        """With the categories of an earlier fit in their places, and new ones behind."""
        if earlier is None or not self.is_one_hot or earlier.kind != self.kind:
            return self
        new = (name for name in self.categories if _identity(self.kind, name) not in earlier._places)
        return replace(self, categories=(*earlier.categories, *new)[:MAX_CATEGORIES])

    @property
    def is_one_hot(self) -> bool:
        return self.kind in ("category", "code")

    @property
    def features(self) -> list[str]:
        """The names of the coefficients that it has as a feature."""
        if not self.is_one_hot:
            return [self.name]
        return [f"{self.name}={category}" for category in self.categories[:MAX_FEATURE_CATEGORIES]]

    def expand(self, values: Floats) -> Floats:
        """Its features in the user's units, with NaN where they are unknown."""
        if not self.is_one_hot:
            return values[:, None]
        n_kept = min(len(self.categories), MAX_FEATURE_CATEGORIES)
        return np.where(values[:, None] < n_kept, values[:, None] == np.arange(n_kept), np.nan)

    def read(self, table: Table) -> Floats:
        if self.kind == "number":
            return table.numbers(self.name, Notation(self.unit, self.decimal, self.has_own_decimal))
        if self.kind == "date":
            return table.days(self.name, self.date_form, self.date_order, self.first_year)
        cells = table.text(self.name)
        # Arrow finds the distinct cells of a short column ten times sooner than polars.
        coded = cells.to_arrow().dictionary_encode(null_encoding="encode")
        # One by one, since listing millions would hold the GIL.
        places = (self._place(cell.as_py()) for cell in coded.dictionary)
        values: Floats = np.fromiter(places, np.float64)[coded.indices.to_numpy()]
        if self.kind == "boolean" and np.isnan(values).sum() > cells.null_count():
            odd = pl.Series(np.isnan(values)) & ~is_missing_number(cells)
            table.refuse_cells(self.name, odd, lambda cell: f"{quoted([cell])} is neither true nor false.")
        return values

    def _place(self, cell: str | None) -> float | None:
        if cell is None:
            return None
        identity = _identity(self.kind, cell)
        if (place := self._places.get(identity)) is not None or self.kind == "boolean":
            return place
        return None if is_missing_word(cell) else self._caseless_places.get(str(identity).casefold(), UNSEEN)

    @cached_property
    def _caseless_places(self) -> Mapping[str, float]:
        """Where case alone tells two categories apart, a third spelling is neither."""
        places: dict[str, float] = {}
        for identity, place in self._places.items():
            key = str(identity).casefold()
            places[key] = UNSEEN if key in places else place
        return places

    @cached_property
    def _places(self) -> Mapping[Hashable, float]:
        if self.kind == "boolean":
            return _TRUTHS
        return {_identity(self.kind, name): float(place) for place, name in enumerate(self.categories)}


def read_columns(table: Table, columns: Sequence[Column], *, is_new: bool = False) -> Floats:
    """A row per row and a column per column. In new rows, a number too large to fit is just a large one."""
    values = np.empty((table.n_rows, len(columns)))
    for place, column in enumerate(columns):
        values[:, place] = column.read(table)
    if not is_new and (too_large := np.abs(values) > MAX_MAGNITUDE).any():
        row, place = divmod(int(too_large.argmax()), len(columns))
        reason = f"Numbers beyond {MAX_MAGNITUDE:g} cannot be fitted. Rescale the column, or empty the cell."
        raise table.refusal(columns[place].name, row, reason)
    return np.clip(values, -2 * MAX_MAGNITUDE, 2 * MAX_MAGNITUDE, out=values)


def read_numbers(table: Table, names: Sequence[str]) -> Floats:
    return read_columns(table, [Column.of_numbers(table, name) for name in names])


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
