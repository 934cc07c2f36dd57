"""JSON values as cells."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import NoneType
from typing import Any

import numpy as np
import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.tables import dates, numbers, units
from netlasso.tables.dates import Days
from netlasso.tables.schemas import DateOrder, Reading
from netlasso.tables.table import Notation, Refuse, Table, with_text

_READING = Reading(format="json")


def table_of(cells: Mapping[str, list[Any]], n_rows: int, refuse: Refuse) -> Table:
    """Columns of JSON values, whose errors point into the request."""
    columns = [column_of(name, values, partial(refuse, name)) for name, values in cells.items()]
    return _Batch(pl.DataFrame(columns), pl.int_range(1, n_rows + 1, eager=True), _READING, refuse)


def column_of(name: str, values: list[Any], refuse: Callable[[int, str], Invalid]) -> pl.Series:
    kinds = set(map(type, values)) - {NoneType}
    if kinds <= {str}:
        return pl.Series(name, [(value and value.strip()) or None for value in values], pl.String)
    if kinds <= {int, float}:
        # A whole number that does not fit becomes null.
        stored = pl.Series(name, values, pl.Float64 if float in kinds else pl.Int64, strict=False)
        if stored.null_count() == values.count(None) and (len(kinds) == 1 or numbers.is_exact(stored)):
            return stored
    texts = []
    for row, value in enumerate(values):
        if not isinstance(value, str | int | float | None):
            raise refuse(row, "This is a list or an object. Send one value, or null.")
        is_text = value is not None and not isinstance(value, float)
        texts.append(str(value).lower() if isinstance(value, bool) else str(value) if is_text else None)
    text = column_of(name, texts, refuse)
    floats = pl.Series(name, [value if isinstance(value, float) else None for value in values], pl.Float64)
    return with_text(floats, numbers.spell(floats).fill_null(text)) if floats.count() else text


@dataclass(frozen=True)
class _Batch(Table):
    """Its rows may come from anywhere, so none is evidence of how another is written."""

    refuse: Refuse

    def refusal(self, column: str, row: int, reason: str) -> Invalid:
        return self.refuse(column, int(row), reason)

    def unit(self, column: str) -> None:
        return None

    def notation(self, column: str) -> Notation:
        return Notation()

    def _parse_text(self, cells: pl.Series, learned: Notation) -> pl.Series:
        values = cells.cast(pl.Float64, strict=False)
        if learned.decimal != "," and values.null_count() == cells.null_count():
            return values
        distinct = cells.drop_nulls().unique()
        bare, found = units.split(distinct.replace({"true": "1", "false": "0"}))
        values = numbers.parse_each(bare, learned.decimal or ".")
        values = values.set(found.is_not_null() & found.ne_missing(learned.unit), None)
        values = (values / 100).zip_with(found.eq_missing(units.PERCENT), values)
        return cells.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)

    def _other_days(self, column: str, days: Days, order: DateOrder | None, first_year: int) -> Days:
        cells = self._filled(column).set(pl.Series(~np.isnan(days)), None)
        for form in dict.fromkeys(dates.in_order(form, order) for form in dates.forms_in(cells)):
            found = dates.parse(cells, form, first_year)
            if (differs := np.abs(found - days) > 0).any():
                row = int(differs.argmax())
                both = f"{quoted([cells[row]])} is {dates.spell(days[row])} or {dates.spell(found[row])}"
                cause = "the job's table did not show whether the day or the month comes first"
                raise self.refusal(column, row, f"{both}, and {cause}. Write it as one of these.")
            days = np.fmax(days, found)
        return days
