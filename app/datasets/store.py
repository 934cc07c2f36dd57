"""Each column is a part of its own, so a job reads only those that it names."""

from collections.abc import Iterable, Sequence

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.datasets.schemas import Dataset, DatasetReport
from app.uploads.store import UploadStore
from netlasso.tables.schemas import ColumnSummary
from netlasso.tables.table import Table

uploads = UploadStore(
    "dataset",
    Dataset,
    sa.Column("n_rows", sa.BigInteger, nullable=False),
    sa.Column("columns", JSONB, nullable=False),
)
datasets = uploads.table
get = uploads.get


def insert(
    connection: sa.Connection,
    name: str | None,
    table: Table,
    summaries: Sequence[ColumnSummary],
    report: DatasetReport,
) -> Dataset:
    parts = {str(place): cells.to_frame("cell") for place, cells in enumerate(table.cells)}
    return uploads.insert(
        connection,
        parts | {"lines": table.lines.to_frame()},
        name=name,
        n_rows=table.n_rows,
        columns=[summary.model_dump() for summary in summaries],
        report=report.model_dump(),
    )


def load(connection: sa.Connection, dataset: Dataset, columns: Iterable[str]) -> Table:
    """The other columns keep just their names."""
    part_of = {column.name: str(place) for place, column in enumerate(dataset.columns)}
    parts = uploads.read(
        connection, dataset.id, ["lines", *(part_of[name] for name in columns if name in part_of)]
    )
    unread = pl.Series(dtype=pl.Null).clear(dataset.n_rows)
    cells = pl.DataFrame(
        {name: parts[part]["cell"] if part in parts else unread for name, part in part_of.items()}
    )
    return Table(cells, parts["lines"].to_series(), dataset.report.read)
