"""Which column tells a row's time, and the period that it falls in."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.design.columns import Column
from netlasso.errors import Invalid, blaming
from netlasso.evaluation.schemas import PeriodLength
from netlasso.tables import numbers
from netlasso.tables.table import Table
from solver.arrays import Flags, Floats

# The first length whose count of days the times span, and how its periods are written.
_LENGTHS: dict[PeriodLength, tuple[float, str]] = {
    "year": (6 * 365, "%Y"),
    "quarter": (3 * 365, "%Y-Q%q"),
    "month": (45, "%Y-%m"),
    "week": (14, "%G-W%V"),
    "day": (0, "%Y-%m-%d"),
}
_HOUR_FORM, _MILLISECONDS_PER_DAY = "%Y-%m-%dT%H:00", 86_400_000
_MOST_NUMBERS, _RANGES = 36, 12
_SAMPLE_ROWS = 200


class TimeColumn(NamedTuple):
    column: Column
    times: Floats

    def periods(self, rows: Flags) -> tuple[PeriodLength | None, pl.Series]:
        """Each of these rows' period, by name. Null without a time."""
        times = pl.Series(self.times[rows], nan_to_null=True)
        if not times.count():
            return None, times.cast(pl.String)
        return _of_days(times) if self.column.kind == "date" else ("number", _of_numbers(times))


def own_times(contents: Contents) -> list[str]:
    """The columns that stand for time in the model, the likeliest first."""
    spec, encoding, graph = contents.manifest.spec, contents.manifest.encoding, contents.graph
    names = [] if graph.time_axis is None else [graph.place_columns[graph.column_of_axis(graph.time_axis)]]
    if isinstance(spec.holdout, dict) and "time" in spec.holdout:
        names.append(spec.holdout["time"])
    # A sale's date comes after that of the building.
    dated = {
        column.name: np.nanmedian(days)
        for column, days in zip(encoding.columns, contents.design().values.T, strict=True)
        if column.kind == "date"
    }
    return [*names, max(dated, key=dated.__getitem__)] if dated else names


def clock_of(contents: Contents, table: Table, period: str | None) -> TimeColumn | None:
    if period is not None:
        with blaming("period"):
            return _read(contents, table, period)
    for name in [name for name in own_times(contents) if name in table.columns] or _only_dates(table):
        # Nobody asked for this column, so its faults do not stop the rest.
        with suppress(Invalid):
            return _read(contents, table, name)
    return None


def _only_dates(table: Table) -> list[str]:
    texts = (name for name in table.columns if table.cells[name].dtype == pl.String)
    found = [name for name in texts if _starts_with_dates(table, name)]
    return found if len(found) == 1 else []


def _starts_with_dates(table: Table, name: str) -> bool:
    cells = table.cells[name].drop_nulls().head(_SAMPLE_ROWS)
    return Table(cells.to_frame(), table.lines.head(len(cells)), table.reading).type_of(name) == "date"


def _read(contents: Contents, table: Table, name: str) -> TimeColumn:
    encoding = contents.manifest.encoding
    for column in [*encoding.place_columns, *encoding.columns]:
        if column.name == name and column.kind in ("date", "number"):
            return TimeColumn(column, column.read(table))
    if (kind := table.type_of(name)) not in ("date", "number"):
        raise Invalid(f"The column {name!r} holds {kind} values. Name one of dates or numbers.", column=name)
    column = Column.learn(table, name, np.ones(table.n_rows, np.bool_), is_categorical=False)
    return TimeColumn(column, column.read(table))


def _of_days(days: pl.Series) -> tuple[PeriodLength, pl.Series]:
    moments = (days * _MILLISECONDS_PER_DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    distinct, span = moments.drop_nulls().unique(), np.ptp(days.drop_nulls().to_numpy())
    if span < 2 and (distinct.dt.date().n_unique() < len(distinct)):
        return "hour", moments.dt.to_string(_HOUR_FORM)
    # Monthly data has no weeks.
    if distinct.dt.day().n_unique() == 1 and span > 1:
        span = max(span, _LENGTHS["month"][0])
    length = next(length for length, (least, _) in _LENGTHS.items() if span >= least)
    return length, moments.dt.to_string(_LENGTHS[length][1])


def _of_numbers(times: pl.Series) -> pl.Series:
    """Each number is a period, unless they are many."""
    if (n_distinct := times.drop_nulls().n_unique()) <= _MOST_NUMBERS:
        return numbers.spell(times)
    time, part = pl.col("time"), (times.rank("dense").cast(pl.Int64) - 1) * _RANGES // n_distinct
    ends = pl.DataFrame({"time": times, "part": part}).select(
        low=time.min().over("part"), high=time.max().over("part")
    )
    return numbers.spell(ends["low"]) + " to " + numbers.spell(ends["high"])
