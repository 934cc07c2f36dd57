"""Each column is a part of its own, so a job reads only those that it names."""

from collections.abc import Iterable, Sequence
from uuid import UUID

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.datasets.schemas import Dataset, DatasetReport
from app.uploads.store import UploadStore
from netlasso.tables.schemas import ColumnSummary
from netlasso.tables.table import Table, require_column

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


def load(connection: sa.Connection, dataset_id: UUID, columns: Iterable[str]) -> Table:
    dataset = uploads.recall(connection, dataset_id)
    names = [column.name for column in dataset.columns]
    part_of = {column: str(names.index(require_column(column, names))) for column in columns}
    parts = uploads.read(connection, dataset_id, ["lines", *part_of.values()])
    cells = pl.DataFrame({column: parts[part]["cell"] for column, part in part_of.items()})
    return Table(cells, parts["lines"].to_series(), dataset.report.read)
