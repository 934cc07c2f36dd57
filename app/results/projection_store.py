"""Writes a model's default step as ordinary rows, for the SQL views. The service never reads them."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import sqlalchemy as sa
from pgpq import ArrowToPostgresBinaryEncoder

from app.db import binary_cursor
from app.results import store
from netlasso.contents.contents import Contents
from netlasso.design.design import NO_ROW
from netlasso.design.regions import coefficient_keys
from netlasso.results import fields, lists, regions
from netlasso.results.listing import stretches
from netlasso.results.outcomes import Predicted
from netlasso.results.tabulation import Tabulation
from netlasso.tables import numbers
from netlasso.threads import stream_blocks
from solver.arrays import Floats

# What Postgres adds to a row: its header, padding, and its entry in the primary key.
_ROW_OVERHEAD_BYTES = 64

_Columns = Mapping[str, pl.Series]


class _Batch(NamedTuple):
    statement: str
    n_rows: int
    rows: bytes


def write(
    connection: sa.Connection, result_id: int, contents: Contents, report: Callable[[float], None]
) -> int:
    """Returns about how many bytes the rows take. `report` gets the fraction done, and may raise to stop."""
    planned, n_bytes = list(_Projection(contents).plan()), 0
    batches = stream_blocks(lambda each: _encode(result_id, each[0], each[1]()), planned)
    with binary_cursor(connection) as cursor:
        for done, batch in enumerate(batches, 1):
            # A COPY to each batch: within one, the driver would hold rows back until it is given more.
            with cursor.copy(batch.statement) as copy:
                copy.write(batch.rows)
            n_bytes += len(batch.rows) + _ROW_OVERHEAD_BYTES * batch.n_rows
            report(done / len(planned))
    return n_bytes


def _encode(result_id: int, table: sa.Table, columns: _Columns) -> _Batch:
    frame = pl.DataFrame(columns).with_columns(result_id=pl.lit(result_id, pl.Int64))
    arrow = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    encoder = ArrowToPostgresBinaryEncoder(arrow.schema)
    rows = b"".join([encoder.write_header(), *map(encoder.write_batch, arrow.to_batches()), encoder.finish()])
    names = ", ".join(f'"{name}"' for name in frame.columns)
    return _Batch(f"COPY {table.name} ({names}) FROM STDIN (FORMAT BINARY)", len(frame), rows)


class _Projection:
    def __init__(self, contents: Contents) -> None:
        self._shown, self._encoding, self._path = (
            Tabulation(contents, None),
            contents.manifest.encoding,
            lists.path(contents),
        )
        self._contents, self._found = contents, contents.regions()
        self._sizes, design = self._shown.cluster_sizes(), self._shown.design
        self._shared_rows = np.flatnonzero(design.only_rows[design.row_nodes] == NO_ROW).astype(np.int32)

    def plan(self) -> Iterator[tuple[sa.Table, Callable[[], _Columns]]]:
        tables = {
            store.nodes: (len(self._shown.design.nodes), self._nodes),
            store.rows: (len(self._shared_rows), self._rows),
            store.clusters: (len(self._sizes), self._clusters),
            store.regions: (0 if self._found is None else len(self._found.scores), self._regions),
            store.steps: (self._path.length, lambda at: self._path.items(at).to_dict()),
        }
        for table, (length, columns) in tables.items():
            for at in stretches(length, 8 + self._encoding.n_coefficients) if length else ():
                yield table, partial(columns, at)

    def _nodes(self, at: slice) -> _Columns:
        shown, nodes = self._shown, np.arange(at.start, at.stop)
        predicted, others = shown.nodes(nodes)
        own_model = {} if shown.fuses else self._coefficients(shown.models.of_nodes(nodes))
        only_row = {
            "row": fields.whole(shown.design.only_rows[at]),
            **self._targets("target", shown.only_targets(nodes)),
        }
        return {
            "node": shown.design.nodes[at],
            **self._predictions(predicted),
            **others,
            **own_model,
            **only_row,
            **regions.field(self._contents, nodes),
        }

    def _rows(self, at: slice) -> _Columns:
        design, rows = self._shown.design, self._shared_rows[at]
        outcomes = self._targets("target", design.targets[rows]) | self._predictions(self._shown.rows(rows))
        nodes = design.row_nodes[rows]
        return {
            "row": pl.Series(rows),
            "node": design.nodes[nodes],
            **outcomes,
            **regions.field(self._contents, nodes),
        }

    def _regions(self, at: slice) -> _Columns:
        found, keys = self._found, coefficient_keys(self._contents.manifest.spec, self._encoding)
        assert found is not None
        names, periods = (
            store.names_of_elements(keys, self._encoding.modeled_classes),
            regions.periods(self._contents, found),
        )
        frame = regions.sizes(self._contents, found).with_columns(
            score=fields.numbers(found.scores),
            coefficients=_vectors(found.coefficients),
            standard_errors=_vectors(found.standard_errors),
            **{
                name: each if each.dtype == pl.String else numbers.spell(each)
                for name, each in periods.items()
            },
            **{name: pl.lit(each) for name, each in names.items()},
        )
        return frame[at].to_dict()

    def _clusters(self, at: slice) -> _Columns:
        return self._sizes[at].to_dict() | self._coefficients(self._shown.models.parameters[at])

    def _coefficients(self, parameters: Floats) -> dict[str, pl.Series]:
        return {"coefficients": _vectors(self._encoding.coefficients(parameters))}

    def _predictions(self, predicted: Predicted) -> dict[str, pl.Series]:
        columns = self._targets("prediction", predicted.value)
        if predicted.flags.any():
            columns["flags"] = pl.Series(predicted.flags)
        if predicted.probabilities is not None:
            columns["probabilities"] = _vectors(predicted.probabilities)
        for name, end in zip(store.INTERVAL_ENDS, predicted.interval or (), strict=False):
            columns |= self._targets(name, end)
        return columns

    def _targets(self, name: str, values: Floats) -> dict[str, pl.Series]:
        if self._encoding.target_keys is not None:
            return {f"{name}s": _vectors(values)}
        return {
            name if self._encoding.classes is None else f"{name}_class": self._shown.outcomes.target(values)
        }


def _vectors(values: Floats) -> pl.Series:
    """NaN is a null element."""
    elements = pa.array(values.ravel(), from_pandas=True)
    return pl.Series(pa.FixedSizeListArray.from_arrays(elements, values.shape[1]))
