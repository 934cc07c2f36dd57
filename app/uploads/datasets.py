"""Tables of labels, features and coordinates. Each column is a part, so a job reads only its own."""

from collections.abc import Callable, Iterable, Mapping
from typing import BinaryIO

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.db import chunks, transaction
from app.uploads.schemas import Dataset, DatasetReport, UploadOptions
from app.uploads.store import UploadStore
from netlasso.tables.description import describe
from netlasso.tables.read import read_table
from netlasso.tables.table import Table

uploads = UploadStore(
    "dataset",
    Dataset,
    sa.Column("n_rows", sa.BigInteger, nullable=False),
    sa.Column("columns", JSONB, nullable=False),
)
get = uploads.get


def create(file: BinaryIO, options: UploadOptions) -> Dataset:
    table = read_table(file.read(), options)
    summaries, warnings = describe(table)
    parts = {str(place): cells.to_frame("cell") for place, cells in enumerate(table.cells)}
    given = options.model_dump(exclude_defaults=True, exclude={"name"})
    with transaction() as connection:
        return uploads.insert(
            connection,
            parts | {"lines": table.lines.to_frame()},
            name=options.name,
            n_rows=table.n_rows,
            columns=[summary.model_dump() for summary in summaries],
            report=DatasetReport(read=table.reading, options=given, warnings=warnings).model_dump(),
        )


def fetch(connection: sa.Connection, dataset: Dataset, columns: Iterable[str]) -> Callable[[], Table]:
    """Returns what unpacks it, which needs no connection. The other columns keep just their names."""
    part_of = {column.name: str(place) for place, column in enumerate(dataset.columns)}
    fetched = uploads.fetch(
        connection, dataset.id, ["lines", *(part_of[name] for name in columns if name in part_of)]
    )
    return lambda: _table_of(dataset, part_of, chunks.join(fetched))


def _table_of(dataset: Dataset, part_of: Mapping[str, str], parts: Mapping[str, pl.DataFrame]) -> Table:
    unread = pl.Series(dtype=pl.Null).clear(dataset.n_rows)
    cells = pl.DataFrame(
        {name: parts[part]["cell"] if part in parts else unread for name, part in part_of.items()}
    )
    return Table(cells, parts["lines"].to_series(), dataset.report.read)
