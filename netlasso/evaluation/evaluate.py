"""The steps of an evaluation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.design.design import read_ids
from netlasso.design.node_ids import UNKNOWN
from netlasso.design.problem import loss_of
from netlasso.evaluation import periods, verdicts
from netlasso.evaluation.drift import drift
from netlasso.evaluation.labels import UNSEEN_CLASS, read_labels, were_fitted
from netlasso.evaluation.schemas import (
    Evaluation,
    LeftOut,
    PeriodFigures,
    RegionFigures,
    RowErrors,
    TargetFigures,
)
from netlasso.scoring import queries
from netlasso.spec import target_columns
from netlasso.tables.table import Table
from solver.arrays import AnyArray, Flags
from solver.selection.interval import COVERAGE

# With the metric and the weights, these settle what a row's score means.
_BASIS = {"target", "transform", "quantile", "huber_delta", "exposure"}


def evaluate(
    contents: Contents, table: Table, period: str | None = None, *, all_new: bool = False, rows: bool = False
) -> Evaluation:
    manifest, spec, encoding = contents.manifest, contents.manifest.spec, contents.manifest.encoding
    own_times = periods.own_times(contents)
    names = [*queries.columns_of(manifest), *target_columns(spec.target), *own_times, spec.weight, period]
    table = table.spelled_as(filter(None, names))
    asked, is_unknown_node = _queries(contents, table)
    labels, clock = read_labels(manifest, table), periods.clock_of(contents, table, period)
    answers = verdicts.predicted(contents, asked)
    of_targets = verdicts.judge(manifest, answers, labels, asked.values)
    judged = verdicts.together(of_targets)

    is_old = np.zeros(table.n_rows, np.bool_)
    if not all_new:
        is_old = were_fitted(contents, asked, labels.targets) & ~is_unknown_node
    reasons = {
        "unlabeled": ~labels.is_labeled,
        "trained_on": is_old,
        "outside_label_range": ~labels.is_in_range,
        "no_prediction": np.isnan(judged.misses.absolute_error) | is_unknown_node,
    }
    kept, left_out = np.ones(table.n_rows, np.bool_), {}
    for reason, applies in reasons.items():
        left_out[reason], kept = int((kept & applies).sum()), kept & ~applies
    scored = np.flatnonzero(kept)

    length, by_period = None, []
    if clock is not None:
        length, of_rows = clock.periods(kept)
        by_period = [
            PeriodFigures(period=name, **dict(judged.figures(members)))
            for name, members in _groups(of_rows, clock.times[kept], scored)
        ]
    by_region = []
    if "region" in answers.columns:
        regions = answers["region"].gather(scored)
        by_region = [
            RegionFigures(region=region, **dict(judged.figures(members)))
            for region, members in _groups(regions, regions.to_numpy(), scored)
        ]
    validation, metric = manifest.result.validation, loss_of(spec, encoding).metric
    basis = {"metric": metric, **spec.model_dump(include=_BASIS), "weight": labels.weighted_by}
    return Evaluation(
        **dict(judged.figures(kept)),
        metric=metric,
        standard_error=judged.misses.take(kept).mean_score()[1],
        expected_score=None if validation is None else validation.score,
        expected_coverage=None if encoding.interval is None else COVERAGE,
        weighted_by=labels.weighted_by,
        left_out=LeftOut(**left_out),
        n_unseen_classes=int((labels.targets[kept] == UNSEEN_CLASS).sum()) if judged.are_classes else 0,
        by_target=[
            TargetFigures(target=name, **dict(each.figures(kept)))
            for name, each in zip(encoding.target_keys or [], of_targets, strict=False)
        ],
        period_column=None if clock is None else clock.column.name,
        period_length=length,
        by_period=by_period,
        by_region=by_region,
        drift=drift(contents, asked, ~is_old, {*own_times, *([clock.column.name] if clock else [])}),
        rows=_row_errors(judged, kept, basis) if rows else None,
    )


def _queries(contents: Contents, table: Table) -> tuple[queries.Queries, Flags]:
    """And the rows whose node a graph of given edges lacks. They borrow a known id, and are not scored."""
    is_unknown_node = np.zeros(table.n_rows, np.bool_)
    if not contents.graph.place_columns:
        ids = read_ids(table, contents.manifest.spec.node or "node")
        is_unknown_node = queries.Lookup(contents).find(ids) == UNKNOWN
        if is_unknown_node.any() and not is_unknown_node.all():
            borrowed = ids.set(pl.Series(is_unknown_node), ids[int(is_unknown_node.argmin())])
            table = replace(table, cells=table.cells.with_columns(borrowed))
    return queries.of_table(contents, table), is_unknown_node


def _groups(names: pl.Series, order: AnyArray, rows: AnyArray) -> Iterator[tuple[Any, AnyArray]]:
    """Each name with its rows. Null, whose order is NaN, comes last."""
    frame = pl.DataFrame({"name": names, "order": order, "row": rows}).sort("order")
    for (name,), group in frame.group_by("name", maintain_order=True):
        yield name, group["row"].to_numpy()


def _row_errors(judged: verdicts.Verdicts, kept: Flags, basis: dict[str, Any]) -> RowErrors:
    lists = {
        name: pl.Series(np.where(kept & np.isfinite(each), each, np.nan), nan_to_null=True).to_list()
        for name, each in judged.misses._asdict().items()
    }
    return RowErrors(basis=basis, **lists)
