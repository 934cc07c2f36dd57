"""One value for each node that a layout shows."""

from collections.abc import Sequence

import polars as pl

from app.layouts.placing import shown_among
from app.layouts.schemas import NodeField
from app.results import service, store
from app.results.fields import Whole
from app.results.fits import Fit
from app.results.models import load_model
from app.results.outcomes import Outcomes
from app.results.sources import Source
from netlasso.errors import Invalid, quoted


def read(fit: Fit, field: NodeField, keys: Sequence[str]) -> pl.Series:
    if field == "probabilities" and fit.spec.loss != "logistic":
        raise Invalid("field: Only the loss `logistic` gives probabilities. Ask for another.", field="field")
    model, outcomes = load_model(fit), Outcomes(fit.spec, fit.encoding)
    shown = shown_among(len(model.nodes))
    clusters = Whole(model.clusters[shown]).series()
    if field == "cluster":
        return _member(clusters if fit.spec.fuses else clusters.clear(len(shown)), keys)
    if field == "coefficients":
        models = outcomes.show_coefficients(fit.encoding.coefficients(model.parameters))
        return _member(models, keys).gather(clusters)
    if field == "target" or (field != "support" and fit.encoding.columns):
        return _over_rows(fit, field, keys, model.nodes[shown])
    source = Source(fit, store.nodes, ["node", "support", *outcomes.prediction_columns])
    found = source.read(len(model.nodes), None)[shown]
    return _member(pl.DataFrame([found["support"], *outcomes.show_predictions(found)])[field], keys)


def _over_rows(fit: Fit, field: NodeField, keys: Sequence[str], nodes: pl.Series) -> pl.Series:
    """The mean over each node's rows, or their commonest class."""
    rows = pl.concat(
        pl.DataFrame({"node": batch["node"], "value": _member(batch[field], keys)})
        for batch in service.rows(fit).batches()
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
