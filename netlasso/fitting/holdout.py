"""The spec's `holdout` in the solver's terms."""

import numpy as np

import solver
from netlasso.design.columns import Column
from netlasso.design.design import Design
from netlasso.errors import Invalid
from netlasso.spec import ResolvedSpec
from netlasso.tables.table import Table
from solver.arrays import Floats

_LEAST_LATER_ROWS, _LEAST_DATES, _LEAST_TIMES = 10, 8, 10


def read_keys(table: Table, spec: ResolvedSpec, design: Design) -> Floats | None:
    """Each row's time, or the number of its group."""
    if not isinstance(spec.holdout, dict) or not spec.holds_out:
        return None
    [(kind, name)] = spec.holdout.items()
    if kind == "group":
        keys = table.text(name).rank("dense").fill_null(0).to_numpy().astype(np.float64)
    elif (found := table.type_of(name)) in ("date", "number"):
        keys = Column.learn(table, name, design.labeled_rows, is_categorical=False).read(table)
    else:
        reason = f"holds {found} values. Name a column of dates or numbers"
        raise Invalid(f"holdout: The column {name!r} {reason}.", field="holdout", column=name)
    if len(np.unique(keys[design.labeled_rows & ~np.isnan(keys)])) < 2:
        reason = "is the same in every labeled row, so none can be held out by it. Name another"
        raise Invalid(f"holdout: The column {name!r} {reason}.", field="holdout", column=name)
    return keys


def holdout_of(
    spec: ResolvedSpec, design: Design, keys: Floats | None, times: Floats | None
) -> solver.Holdout:
    """`times` are the rows' on a time graph."""
    labeled, is_scored = design.labeled_rows, np.isnan(design.targets[:, 0])
    if keys is not None and "group" in (spec.holdout or ""):
        return solver.Holdout(groups=keys[labeled].astype(np.int64))
    if spec.holdout is None:
        keys = times if times is not None and _is_forecast(design, times) else _dates_that_run_on(design)
    return solver.Holdout(
        times=None if keys is None else keys[labeled],
        is_random=spec.holdout == "random",
        unlabeled=design.row_nodes[is_scored].astype(np.int32) if is_scored.any() else None,
    )


def _is_forecast(design: Design, times: Floats) -> bool:
    """New rows come later, unless most of those without a label lie in gaps."""
    known, scored = np.unique(times[design.labeled_rows]), times[~design.labeled_rows]
    return len(known) >= _LEAST_TIMES and (
        len(scored) < _LEAST_LATER_ROWS or np.mean(scored > known[-1]) >= 0.5
    )


def _dates_that_run_on(design: Design) -> Floats | None:
    """A column in which most unlabeled rows come after the labeled ones."""
    for column, days in zip(design.encoding.columns, design.values.T, strict=True):
        if (
            column.kind == "date"
            and len(known := np.unique(days[design.labeled_rows & ~np.isnan(days)])) >= _LEAST_DATES
        ):
            is_later = days[~design.labeled_rows] > known[-1]
            if is_later.sum() >= max(_LEAST_LATER_ROWS, len(is_later) / 2):
                return np.asarray(days)
    return None
