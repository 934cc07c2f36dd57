"""Dates and timestamps as days since 1970. A column keeps to one form, and ISO 8601 is always understood."""

import math
import re
from datetime import datetime
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.tables.schemas import DateOrder

Days = NDArray[np.float64]

ISO = "%Y-%m-%d"
# A year of two digits is one of the hundred that start here.
FIRST_YEAR = 1950

_EXAMPLE = datetime(2014, 10, 31)
_MICROSECONDS_PER_DAY = 86_400_000_000
_SAMPLE_CELLS = 1000

_ISO_FORMATS = (
    ISO,
    *(
        f"{moment}{zone}"
        for zone in ("", "%#z")
        for moment in (
            *(f"{ISO}{gap}{time}" for time in ("%H:%M:%S%.f", "%H:%M") for gap in "T "),
            "%Y%m%dT%H%M%S%.f",
        )
    ),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_ORDERED = {
    f"{first}{mark}{second}{mark}{year}": rf"[0-9]{{1,2}}{mark}[0-9]{{1,2}}{mark}[0-9]{{{digits}}}\b"
    for mark, year, digits in (("/", "%Y", 4), ("-", "%Y", 4), ("/", "%y", 2))
    for first, second in (("%d", "%m"), ("%m", "%d"))
}
# Each form, and how its cells start. That keeps `%Y` from taking 14 for the year 14.
_FORMS = {
    ISO: r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{8}T[0-9]{6}",
    "%Y/%m/%d": r"[0-9]{4}/[0-9]{1,2}/[0-9]",
    "%d.%m.%Y": r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}",
    **_ORDERED,
    "%d %b %Y": r"[0-9]{1,2} [A-Za-z]{3} [0-9]{4}",
    "%d-%b-%Y": r"[0-9]{1,2}-[A-Za-z]{3}-[0-9]{4}",
    "%d-%b-%y": r"[0-9]{1,2}-[A-Za-z]{3}-[0-9]{2}\b",
    "%b %d, %Y": r"[A-Za-z]{3} [0-9]{1,2}, [0-9]{4}",
    "%B %d, %Y": r"[A-Za-z]{3,9} [0-9]{1,2}, [0-9]{4}",
    "%a %b %d %H:%M:%S %Y": r"[A-Za-z]{3} [A-Za-z]{3} +[0-9]{1,2} [0-9:]{8} ",
}
_ANY_FORM = f"^(?:{'|'.join(dict.fromkeys(_FORMS.values()))})"
# A zone's name after a time. It is dropped, since names such as CST stand for several zones.
_ZONE_NAME = r"(:[0-9]{2}) [A-Z]{3,5}\b"
_BARE_HOUR = r"([0-9][T ][0-9]{2})(Z|[+\-][0-9:]{2,5})?$"


def best_forms(cells: pl.Series, order: DateOrder | None) -> list[str]:
    """The forms that read the most cells, if that is over half. Several only if they disagree."""
    cells = cells.drop_nulls()
    forms = _best_forms(cells.sample(min(len(cells), _SAMPLE_CELLS), seed=0))
    # The one day that shows the order of day and month may lie outside the sample.
    if forms and forms[0] in _ORDERED:
        forms = _best_forms(cells.str.split_exact(" ", 0).struct[0].unique()) or forms
    return list(dict.fromkeys(in_order(form, order) for form in forms))


def forms_in(cells: pl.Series) -> list[str]:
    """Those besides ISO's that some cell starts like."""
    return [form for form, start in _FORMS.items() if form != ISO and cells.str.contains(f"^{start}").any()]


def order_of(form: str) -> DateOrder | None:
    return None if form not in _ORDERED else "day_first" if form.startswith("%d") else "month_first"


def in_order(form: str, order: DateOrder | None) -> str:
    """The form with day and month in this order, if it is one that is written both ways."""
    if order is None or form not in _ORDERED:
        return form
    first, second = ("%d", "%m") if order == "day_first" else ("%m", "%d")
    return f"{first}{form[2]}{second}{form[5:]}"


def parse(cells: pl.Series, form: str, first_year: int = FIRST_YEAR) -> Days:
    """NaN for every cell that is not a date in this form or in ISO's."""
    days = np.full(len(cells), np.nan)
    for each in dict.fromkeys([form, ISO]):
        fits = cells.str.contains(f"^(?:{_FORMS[each]})")
        n_fits, n_others = fits.sum(), fits.count() - fits.sum()
        if n_fits:
            days = np.fmax(days, _parse_as(cells.set(~fits, None) if n_others else cells, each, first_year))
        if not n_others:
            break
    return days


def spell(days: float) -> str:
    return str(spell_all(np.array([days])).item())


def spell_all(days: Days) -> pl.Series:
    """By ISO 8601, to ten microseconds, which is all that a count of days holds."""
    tens = pl.Series(np.round(days * (_MICROSECONDS_PER_DAY / 10)), nan_to_null=True).cast(pl.Int64)
    moments = (10 * tens).cast(pl.Datetime("us"))
    return moments.dt.to_string("%Y-%m-%dT%H:%M:%S%.f").str.strip_suffix("T00:00:00")


def example(form: str) -> str:
    """A day that shows the form's order of day and month."""
    return " or ".join(dict.fromkeys(_EXAMPLE.strftime(each) for each in (form, ISO)))


def _best_forms(cells: pl.Series) -> list[str]:
    if cells.str.contains(_ANY_FORM).sum() * 2 <= len(cells):
        return []
    readings = {form: pl.Series(parse(cells, form), nan_to_null=True) for form in (ISO, *forms_in(cells))}
    most = max(days.count() for days in readings.values())
    best = [form for form, days in readings.items() if days.count() == most > len(cells) / 2]
    return best[:1] + [form for form in best[1:] if not readings[form].equals(readings[best[0]])]


def _parse_as(cells: pl.Series, form: str, first_year: int) -> Days:
    """Most columns keep to one kind of time, and end with the first that is tried."""
    days = _days(cells, _spellings(form, _outline(cells))[0], first_year)
    if np.isnan(days).sum() > cells.null_count():
        unread = np.flatnonzero(np.isnan(days) & cells.is_not_null().to_numpy())
        cells = cells[unread].str.replace(_ZONE_NAME, "$1").str.replace(_BARE_HOUR, "$1:00$2")
        for spelling in _spellings(form, _outline(cells)):
            days[unread] = found = _days(cells, spelling, first_year)
            cells, unread = cells.filter(np.isnan(found)), unread[np.isnan(found)]
            if not len(unread):
                break
    return days


def _outline(cells: pl.Series) -> str:
    """The first cell, as it would be on a day and at a time that are all ones."""
    return re.sub("[0-9]", "1", str(cells.first(ignore_nulls=True) if cells.has_nulls() else cells[0])[:50])


@lru_cache(maxsize=256)
def _spellings(form: str, outline: str) -> list[str]:
    """The form with each kind of time. One that fails costs as much as one that fits, so that goes first."""
    spellings = _ISO_FORMATS if form == ISO else [form] if "%H" in form else [form + time for time in _TIMES]
    cell = pl.Series([outline])
    return sorted(spellings, key=lambda spelling: math.isnan(_days(cell, spelling, FIRST_YEAR)[0]))


def _days(cells: pl.Series, spelling: str, first_year: int) -> Days:
    moments = cells.str.to_datetime(spelling, time_unit="us", strict=False)
    if "%y" in spelling:
        centuries = (first_year + 99 - moments.dt.year()) // 100
        moments = moments.dt.offset_by((100 * centuries).cast(pl.String) + "y")
    return (moments.to_physical() / _MICROSECONDS_PER_DAY).to_numpy(writable=True)
