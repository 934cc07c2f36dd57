"""Numbers as people write them: with either decimal mark, with digits grouped in thousands, or as angles."""

import math

import polars as pl

from netlasso.tables import angles, units
from netlasso.tables.schemas import DecimalMark, DecimalSource

_SIGN = r"[+\-\u2212]?"
_SPACERS = r" '\u00a0\u202f\u2009\u2019"
_SAMPLE_ROWS = 2000
# From here on, a float no longer holds every whole number.
_EXACT_BELOW: dict[object, int] = {pl.Float32: 2**24, pl.Float64: 2**53}


def _spelling(decimal: str, grouping: str) -> str:
    group = f"[{grouping}{_SPACERS}]"
    # The optional pairs of digits are the Indian grouping, as in 12,34,567.
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
    return rf"^{_SIGN}(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE]{_SIGN}[0-9]+)?$"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def is_number(cells: pl.Series) -> pl.Series:
    return (
        cells.str.contains("|".join(_SPELLINGS.values())).fill_null(False) | angles.parse(cells).is_not_null()
    )


def is_ambiguous(cells: pl.Series) -> pl.Series:
    """Cells like 1,234 and 1.234, which are a thousand times larger under one mark than the other."""
    return cells.str.contains(rf"^{_SIGN}[1-9][0-9]{{0,2}}[.,][0-9]{{3}}$").fill_null(False)


def parse(cells: pl.Series, decimal: DecimalMark | None) -> pl.Series:
    """Finite floats, and null for every other cell. The file's mark yields to a column's clear habit."""
    values = cells.cast(pl.Float64, strict=False)
    if decimal != "." or values.null_count() > cells.null_count():
        if decimal := habit(cells) or decimal:
            values = _parse_as(cells, decimal)
        else:
            values = parse_each(cells, ".").set(is_ambiguous(cells), None)
    return finite(values)


def parse_each(cells: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Each cell by this mark, or by the other if only that makes it a number."""
    return _parse_as(cells, decimal).fill_null(_parse_as(cells, "," if decimal == "." else "."))


def finite(values: pl.Series) -> pl.Series:
    return values if math.isfinite(values.sum()) else values.set(~values.is_finite().fill_null(True), None)


def is_exact(floats: pl.Series) -> bool:
    """Whether no whole number was rounded to become one of these."""
    return not (abs(floats.to_numpy()) >= _EXACT_BELOW[pl.Float64]).any()


def spell(values: pl.Series) -> pl.Series:
    """pandas makes floats of whole numbers with a gap among them, so 7.0 is the id 7."""
    value = pl.first().fill_nan(None)
    is_whole = (value == value.floor()) & (value.abs() < _EXACT_BELOW[values.dtype.base_type()])
    whole = pl.when(is_whole).then(value).cast(pl.Int64).cast(pl.String)
    return values.to_frame().select(whole.fill_null(value.cast(pl.String))).to_series()


def habit(cells: pl.Series) -> DecimalMark | None:
    """The mark that a column shows in more cells than leave it open."""
    points, commas, ambiguous = _count_marks(cells)
    return None if abs(points - commas) <= ambiguous else "." if points > commas else ","


def decimal_mark(cells: pl.DataFrame, delimiter: str) -> tuple[DecimalMark | None, DecimalSource]:
    """The mark that a file's numbers show, else the one that goes with its delimiter, if any does."""
    sample = _sample(cells)
    is_plain = sample.cast(pl.Float64, strict=False).is_not_null()
    sample = pl.concat([sample.filter(is_plain), units.split(sample.filter(~is_plain))[0]])
    points, commas, _ = _count_marks(sample)
    doubtful_commas = (is_ambiguous(sample) & sample.str.contains(",", literal=True)).sum()
    if commas and not points and (delimiter == ";" or commas > doubtful_commas):
        return ",", "shown"
    if points and not commas:
        return ".", "shown"
    return None if delimiter == ";" or (doubtful_commas and delimiter != ",") else ".", "assumed"


def grouped_mark(cells: pl.DataFrame) -> DecimalMark | None:
    """The mark that numbers with two separators show, as `1,250,000` and `1.250,50` do, if they agree."""
    sample = _sample(cells)
    texts = sample.filter(sample.str.contains(r"[.,].*[.,]"))
    bare, unit = units.split(texts)
    # Without a unit, points alone may part a code, such as 10.200.300.
    points, commas, _ = _count_marks(bare.filter(unit.is_not_null() | bare.str.contains(",", literal=True)))
    return None if bool(points) == bool(commas) else "." if points else ","


def _sample(cells: pl.DataFrame) -> pl.Series:
    """In one piece: polars would set memory aside for each column's."""
    return pl.concat(cells.gather_every(cells.height // _SAMPLE_ROWS + 1).get_columns(), rechunk=True)


def _count_marks(cells: pl.Series) -> tuple[int, int, int]:
    """How many cells are numbers only with a decimal point, only with a comma, and differently with each."""
    point, comma = (cells.str.contains(_SPELLINGS[mark]) for mark in ".,")
    return int((point & ~comma).sum()), int((comma & ~point).sum()), int(is_ambiguous(cells).sum())


def _parse_as(cells: pl.Series, decimal: DecimalMark) -> pl.Series:
    grouping = "," if decimal == "." else "."
    plain = cells.str.replace_all(f"[{grouping}{_SPACERS}]", "").str.replace_many(
        [decimal, "\u2212"], [".", "-"]
    )
    misspelled = ~cells.str.contains(_SPELLINGS[decimal]).fill_null(True)
    values = plain.cast(pl.Float64, strict=False).set(misspelled, None)
    return values.fill_null(angles.parse(cells)) if values.count() < cells.count() else values
