"""Dates and timestamps as days since 1970. A column keeps to one form, and ISO 8601 is always understood."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import numpy as np
import polars as pl

from netlasso.tables.schemas import DateOrder

ISO = "%Y-%m-%d"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXAMPLE = datetime(2014, 10, 31)
_DAY = timedelta(days=1)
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


def best_forms(cells: pl.Series, order: DateOrder | None) -> list[str]:
    """The forms that read the most cells, if that is over half. Several only if they disagree."""
    cells = cells.drop_nulls()
    forms = _best_forms(_sample(cells))
    # The one day that shows the order of day and month may lie outside the sample.
    if forms and forms[0] in _ORDERED:
        forms = _best_forms(cells.str.split_exact(" ", 0).struct[0].unique()) or forms
    return list(dict.fromkeys(in_order(form, order) for form in forms))


def in_order(form: str, order: DateOrder | None) -> str:
    """The form with day and month in this order, if it is one that is written both ways."""
    if order is None or form not in _ORDERED:
        return form
    first, second = ("%d", "%m") if order == "day_first" else ("%m", "%d")
    return f"{first}{form[2]}{second}{form[5:]}"


def parse(cells: pl.Series, form: str) -> pl.Series:
    """Null for every cell that is not a date in this form or in ISO's."""
    if cells.str.contains(_ZONE_NAME).any():
        cells = cells.str.replace(_ZONE_NAME, "$1")
    days = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    for each in dict.fromkeys([form, ISO]):
        unread = cells.str.contains(f"^(?:{_FORMS[each]})").fill_null(False).arg_true()
        spellings = list(_ISO_FORMATS if each == ISO else _with_times(each))
        if len(unread) > _SAMPLE_CELLS:
            # A spelling that fails costs as much as the one that fits.
            sample = cells.gather(_sample(unread))
            spellings.sort(key=lambda spelling: _moments(sample, spelling).null_count())
        for spelling in spellings:
            if unread.is_empty():
                break
            moments = _moments(cells.gather(unread), spelling)
            days.scatter(unread, moments.dt.epoch("us") / _MICROSECONDS_PER_DAY)
            unread = unread.filter(moments.is_null())
    return days


@lru_cache(maxsize=4096)
def parse_one(cell: str, form: str) -> float | None:
    """Like `parse`, whose fixed cost would outweigh all else in scoring one row."""
    cell = re.sub(_ZONE_NAME, r"\1", cell)
    if re.match(_FORMS[ISO], cell):
        with suppress(ValueError):
            return _days(datetime.fromisoformat(cell))
    elif re.match(_FORMS[form], cell):
        for spelling in _with_times(form):
            with suppress(ValueError):
                return _days(datetime.strptime(cell, spelling))
    return None


def spell(days: float) -> str:
    """By ISO 8601. NumPy, unlike `datetime`, can round the end of the year 9999 up."""
    return (
        str(np.datetime64(round(days * _MICROSECONDS_PER_DAY), "us"))
        .removesuffix(".000000")
        .removesuffix("T00:00:00")
    )


def example(form: str) -> str:
    """A day that shows the form's order of day and month."""
    return " or ".join(dict.fromkeys(_EXAMPLE.strftime(each) for each in (form, ISO)))


def _best_forms(cells: pl.Series) -> list[str]:
    if cells.str.contains(_ANY_FORM).sum() * 2 <= len(cells):
        return []
    others = [form for form, start in _FORMS.items() if form != ISO and cells.str.contains(f"^{start}").any()]
    readings = {form: parse(cells, form) for form in (ISO, *others)}
    most = max(days.count() for days in readings.values())
    best = [form for form, days in readings.items() if days.count() == most > len(cells) / 2]
    return best[:1] + [form for form in best[1:] if not readings[form].equals(readings[best[0]])]


def _sample(cells: pl.Series) -> pl.Series:
    return cells.sample(min(len(cells), _SAMPLE_CELLS), seed=0)


def _moments(cells: pl.Series, spelling: str) -> pl.Series:
    return cells.str.to_datetime(spelling, time_unit="us", strict=False)


def _with_times(form: str) -> list[str]:
    return [form] if "%H" in form else [form + time for time in _TIMES]


def _days(moment: datetime) -> float:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / _DAY
