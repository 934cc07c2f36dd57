"""Amounts: numbers with a currency or a unit, such as `$1,250,000` and `80 m²`."""

import polars as pl

PERCENT = "%"

# A list, since most words beside a number make a name: `4 door`, `2B`, `47.5 S`. Scales such as `k` are out.
_CURRENCY = r"(?:US|[ACR])?\p{Sc}|(?i:usd|eur|gbp|chf|cad|aud|jpy|inr|sek|nok|dkk|pln|kr)"
_MEASURE = r"(?i:[kcm]?m[2²]?|k?g|lbs?|mi|(?:sq\.? ?)?(?:ft|m)\.?|ft[2²]|sf|acres?|ha|km/h|kph|mph)"
# Without a space, `5m` and `5G` need not be meters and grams.
_UNSPACED = r"(?i:km|kg|m[2²]|sqft|km/h|mph)"
ANY = rf"{_CURRENCY}|%|{_MEASURE}"
_DIGITS = r"[0-9.,](?:[0-9.,'\u2019\s]*[0-9])?"
_SIGN = r"[+\-\u2212]?"
_AMOUNT = (
    rf"^(?<sign>{_SIGN})(?:(?<before>{_CURRENCY})\s?)?(?<number>{_SIGN}{_DIGITS})"
    rf"(?:\s?(?<after>{_CURRENCY}|%|{_UNSPACED})|\s(?<measure>{_MEASURE}))?$"
)
_SAMPLE_ROWS = 200


def split(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The cells without their units, and those. A cell that is no amount stays, and its unit is null."""
    parts = cells.str.extract_groups(_AMOUNT).struct.unnest()
    names = pl.col("before", "after", "measure")
    spelled = pl.coalesce(names).str.to_lowercase().str.replace_all(r"[. ]", "").str.replace("²", "2")
    unit = pl.when(pl.sum_horizontal(names.is_not_null()) == 1).then(spelled)
    bare = pl.when(unit.is_not_null()).then(pl.col("sign") + pl.col("number")).otherwise(cells)
    found = parts.select(bare=bare, unit=unit)
    return found["bare"].alias(cells.name), found["unit"]


def usual(filled: pl.Series) -> str | None:
    """The unit of over half of the cells, as a sample shows it."""
    sample = filled.gather_every(len(filled) // _SAMPLE_ROWS + 1)
    counts = split(sample)[1].drop_nulls().value_counts(sort=True)
    return counts["unit"][0] if len(counts) and counts["count"][0] > len(sample) / 2 else None


def is_currency(unit: str) -> bool:
    return bool(pl.Series([unit]).str.contains(f"(?i)^(?:{_CURRENCY})$").item())
