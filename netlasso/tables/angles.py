"""Angles as degrees: `47.5°`, `47°30'15"N`, `W 122° 19.5'` and `47 30 15 N`."""

import polars as pl

_PART = r"[0-9]{1,3}(?:[.,][0-9]+)?"
_ANGLE = (
    rf"^(?<before>[NSEW])?\s*(?<sign>[+\-\u2212])?(?<degrees>{_PART})\s*[°º˚]\s*"
    rf"(?:(?<minutes>{_PART})\s*['\u2032\u2019]?\s*"
    rf"(?:\b(?<seconds>{_PART})\s*(?:[\"\u2033\u201d]|['\u2032\u2019]{{2}})?\s*)?)?(?<after>[NSEW])?$"
)
# Without its marks, only a hemisphere tells an angle from a time.
_UNMARKED = r"^([0-9]{1,3})[ :]([0-9]{1,2})[ :]([0-9.,]+ ?[NSEW])$"
_ORDINAL = r"^[0-9]+º$"
_HINT = r"[°º˚]|[0-9] ?[NSEW]$"


def parse(cells: pl.Series) -> pl.Series:
    """Negative to the south and west, and null for a cell that is no angle."""
    if not cells.str.contains(_HINT).any():
        return pl.Series(cells.name, dtype=pl.Float64).clear(len(cells))
    marked = cells.str.replace(_ORDINAL, "").str.replace(_UNMARKED, "$1°$2'$3")
    degrees, minutes, seconds = (
        pl.col(part).str.replace(",", ".").cast(pl.Float64).fill_null(0)
        for part in ("degrees", "minutes", "seconds")
    )
    is_sound = pl.all_horizontal(
        pl.col("degrees").is_not_null(),
        pl.col("before").is_null() | pl.col("after").is_null(),
        (minutes < 60) & (seconds <= 60),
        (degrees % 1 == 0) | (minutes + seconds == 0),
        (minutes % 1 == 0) | (seconds == 0),
    )
    is_negative = pl.concat_str("before", "sign", "after", ignore_nulls=True).str.contains(r"[SW\-\u2212]")
    size = pl.when(is_sound).then(degrees + minutes / 60 + seconds / 3600)
    parts = marked.str.extract_groups(_ANGLE).struct.unnest()
    return parts.select(pl.when(is_negative).then(-size).otherwise(size).alias(cells.name)).to_series()
