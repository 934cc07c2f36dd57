"""Where nodes lie in time: by the column of a time graph, or along an uploaded chain."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csgraph, csr_array

from netlasso.contents.contents import Contents
from netlasso.graphs.time import Time, series_of
from netlasso.tables import dates
from solver.arrays import Floats


class Timeline(NamedTuple):
    column: str | None
    is_date: bool
    times: Floats
    series: pl.Series | None


def of(model: Contents) -> Timeline | None:
    graph = model.graph
    if (axis := graph.time_axis) is None:
        return None if graph.place_columns else _along_chain(model)
    column = model.manifest.encoding.place_columns[graph.column_of_axis(axis)]
    series = series_of(model.nodes()) if isinstance(graph, Time) and graph.series else None
    return Timeline(column.name, column.kind == "date", model.places()[:, axis], series)


def _along_chain(model: Contents) -> Timeline | None:
    ids, (source, target, _) = model.nodes(), model.edges()
    if len(source) != len(ids) - 1:
        return None
    degrees = np.bincount(np.concatenate([source, target]), minlength=len(ids))
    if degrees.max() > 2 or degrees.min() == 0:
        return None
    edges = csr_array((np.ones(len(source)), (source, target)), shape=(len(ids), len(ids)))
    order = csgraph.breadth_first_order(edges, int(degrees.argmin()), directed=False)[0]
    if len(order) < len(ids):
        return None
    as_numbers, as_dates = ids.cast(pl.Float64, strict=False).to_numpy(), dates.parse(ids, dates.ISO)
    for times, is_date in ((as_numbers, False), (as_dates, True)):
        if np.isfinite(times).all() and abs(np.sign(np.diff(times[order])).sum()) == len(source):
            return Timeline(None, is_date, times, None)
    return Timeline(None, False, np.argsort(order).astype(np.float64), None)
