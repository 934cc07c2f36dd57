"""Results as Python's users get them, from a model or from a job."""

from collections.abc import Mapping

import polars as pl

_ID_TYPES = {"integer": pl.Int64, "unsigned": pl.UInt64}
_CLASS_TYPES = {**_ID_TYPES, "float": pl.Float64}


def flattened(items: pl.DataFrame) -> pl.DataFrame:
    """With a column for each member of an object, and for each end of an interval."""
    while pl.Struct in items.dtypes:
        items = items.unnest(pl.selectors.struct(), separator=".")
    if not (pairs := pl.selectors.expand_selector(items, pl.selectors.array())):
        return items
    return items.with_columns(pl.selectors.array().arr.to_struct(["lower", "upper"])).unnest(
        pairs, separator="."
    )


def retyped(frame: pl.DataFrame, stored_types: Mapping[str, str]) -> pl.DataFrame:
    """Ids and classes are text to a model. They go back to the types of the columns `node` and `target`."""
    node_type, target_type = stored_types.get("node"), stored_types.get("target")
    if "fused" in frame:
        ends = _ids(pl.concat([frame["source"], frame["target"]]), node_type)
        return frame.with_columns(source=ends[: len(frame)], target=ends[len(frame) :])
    if "node" not in frame:
        return frame
    labels = [frame[name] for name in ("target", "prediction") if frame.schema.get(name) == pl.String]
    return frame.with_columns(
        _ids(frame["node"], node_type), *(_classes(each, target_type) for each in labels)
    )


def _ids(cells: pl.Series, stored: str | None) -> pl.Series:
    """They stay text if one would change, as `007` from the graph would."""
    if stored in _ID_TYPES:
        numbers = cells.cast(_ID_TYPES[stored], strict=False)
        if numbers.cast(pl.String).equals(cells):
            return numbers
    return cells


def _classes(cells: pl.Series, stored: str | None) -> pl.Series:
    if stored == "boolean":
        return cells == "true"
    return cells.cast(_CLASS_TYPES[stored]) if stored in _CLASS_TYPES else cells
