"""One value for each node that a layout shows."""

from collections.abc import Sequence

import polars as pl

from app.layouts.placing import shown_among
from app.layouts.schemas import NodeField
from netlasso.contents.contents import Contents
from netlasso.errors import Invalid, quoted
from netlasso.results import lists


def read(model: Contents, step: int | None, field: NodeField, keys: Sequence[str]) -> pl.Series:
    if field == "probabilities" and model.manifest.spec.loss != "logistic":
        raise Invalid("field: Only the loss `logistic` gives probabilities. Ask for another.", field="field")
    if field == "region" and model.regions() is None:
        raise Invalid("field: This job has no `regions`. Ask for another.", field="field")
    shown = shown_among(len(model.nodes()))
    if field == "target" or (
        field in ("prediction", "probabilities") and model.manifest.encoding.has_columns
    ):
        return _over_rows(model, step, field, keys, model.nodes()[shown])
    return pl.concat(_member(batch[field], keys) for batch in lists.nodes(model, step, shown).batches())


def _over_rows(
    model: Contents, step: int | None, field: NodeField, keys: Sequence[str], nodes: pl.Series
) -> pl.Series:
    """The mean over each node's rows, or their commonest class."""
    rows = pl.concat(
        pl.DataFrame({"node": batch["node"], "value": _member(batch[field], keys)})
        for batch in lists.rows(model, step).batches()
    ).drop_nulls()
    value = pl.col("value")
    summary = value.mode().min() if rows["value"].dtype == pl.String else value.mean()
    by_node = rows.group_by("node").agg(summary)
    return nodes.to_frame("node").join(by_node, "node", "left", maintain_order="left")["value"]


def _member(column: pl.Series, keys: Sequence[str]) -> pl.Series:
    if column.dtype != pl.Struct:
        if keys:
            raise Invalid(f"key: This value has no member {quoted(keys[:1])}. Leave it out.", field="key")
        return column
    names = column.struct.fields
    if not keys or keys[0] not in names:
        raise Invalid(f"key: This value is an object. Name one of {quoted(names)}.", field="key")
    # By its place, since polars takes a name such as `*` for a pattern.
    return _member(column.struct.unnest().to_series(names.index(keys[0])), keys[1:])
