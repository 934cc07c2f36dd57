"""Results as ordinary rows, which dashboards query through the views of `migrations`.

The rows are those of a job's default step. Its nodes and rows are also kept as blocks, which the API reads
in order. The other steps of a path are chunks.

Each attempt writes under a result id of its own, so a frozen worker's uncommitted rows never block the next
attempt. There is no foreign key, whose check per row would cost more than the rows themselves.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from app.db import binary_cursor, chunks, metadata
from app.results.blocks import Block

INTERVAL_ENDS = ("lower_bound", "upper_bound")

_CELLS_PER_BATCH = 200_000

result_ids = sa.Sequence("result_ids", metadata=metadata)
_NodeId = sa.Text(collation="C")
_Vector = ARRAY(sa.Double)


def _table(name: str, key: str, key_type: sa.types.TypeEngine[Any], *columns: sa.Column[Any]) -> sa.Table:
    result_id = sa.Column("result_id", sa.BigInteger, primary_key=True)
    return sa.Table(name, metadata, result_id, sa.Column(key, key_type, primary_key=True), *columns)


def _interval() -> Iterator[sa.Column[Any]]:
    for end in INTERVAL_ENDS:
        yield sa.Column(end, sa.Double)
        yield sa.Column(f"{end}s", _Vector)


results = sa.Table(
    "results",
    metadata,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    # About how much room it takes, indexes included.
    sa.Column("bytes", sa.BigInteger, nullable=False),
    # What each element of `coefficients` belongs to.
    sa.Column("terms", ARRAY(sa.Text), nullable=False),
    sa.Column("classes", ARRAY(sa.Text)),
)
# A list of targets fills the plurals of `target`, `prediction` and the bounds; a classifier, the classes.
nodes = _table(
    "result_nodes",
    "node",
    _NodeId,
    sa.Column("cluster", sa.Integer),
    sa.Column("support", sa.Text, nullable=False),
    sa.Column("prediction", sa.Double),
    sa.Column("low", sa.Double),
    sa.Column("high", sa.Double),
    sa.Column("predictions", _Vector),
    sa.Column("prediction_class", sa.Text),
    sa.Column("probabilities", _Vector),
    *_interval(),
    # Only under a penalty that forms no clusters, whose rows would hold these.
    sa.Column("coefficients", _Vector),
    sa.Column("parameters", _Vector),
    # Of the node's row in the dataset, if it has exactly one. That halves the rows of most results.
    sa.Column("row", sa.Integer),
    sa.Column("target", sa.Double),
    sa.Column("targets", _Vector),
    sa.Column("target_class", sa.Text),
)
# Only those of nodes that have several.
rows = _table(
    "result_rows",
    "row",
    sa.Integer(),
    sa.Column("node", _NodeId, nullable=False),
    sa.Column("target", sa.Double),
    sa.Column("prediction", sa.Double),
    sa.Column("targets", _Vector),
    sa.Column("predictions", _Vector),
    sa.Column("target_class", sa.Text),
    sa.Column("prediction_class", sa.Text),
    sa.Column("probabilities", _Vector),
    *_interval(),
)
clusters = _table(
    "result_clusters",
    "cluster",
    sa.Integer(),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("n_labeled", sa.Integer, nullable=False),
    sa.Column("coefficients", _Vector, nullable=False),
    # The same in the solver's units, in which `predict` measures distances.
    sa.Column("parameters", _Vector, nullable=False),
)
steps = _table(
    "result_steps",
    "step",
    sa.Integer(),
    sa.Column("lambda", sa.Double, nullable=False),
    sa.Column("objective", sa.Double),
    sa.Column("gap", sa.Double),
    sa.Column("n_clusters", sa.Integer),
    sa.Column("score", sa.Double),
)
result_chunks = _table(
    "result_chunks",
    "step",
    sa.Integer(),
    sa.Column("part", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
blocks = _table(
    "result_blocks",
    "list",
    sa.Text(),
    sa.Column("last_key", _NodeId, primary_key=True),
    sa.Column("is_last", sa.Boolean, nullable=False),
    sa.Column("arrow", sa.LargeBinary, nullable=False),
)
IN_BLOCKS = (nodes, rows)


def key_of(table: sa.Table) -> sa.Column[Any]:
    """The column by which one result's rows are ordered."""
    return table.primary_key.columns[1]


def dtype_of(column: sa.ColumnElement[Any]) -> type[pl.DataType]:
    """The type of a column of single values in a frame."""
    return {int: pl.Int32, float: pl.Float64, str: pl.String}[column.type.python_type]


def read(
    connection: sa.Connection,
    table: sa.Table,
    result_id: int,
    columns: Sequence[str],
    limit: int,
    after: object = None,
    **where: object,
) -> pl.DataFrame:
    """Up to `limit` rows whose keys follow `after`, and whose columns hold the values in `where`."""
    key = key_of(table)
    conditions = [table.c.result_id == result_id]
    if after is not None:
        conditions.append(key > after)
    conditions += [_matches(table.c[name], wanted) for name, wanted in where.items()]
    page = (
        sa.select(*(table.c[name] for name in columns))
        .where(*conditions)
        .order_by(key)
        .limit(limit)
        .subquery()
    )
    # One binary array per column spares the driver an object per row.
    query = sa.select(*map(sa.func.array_agg, page.c)).compile(connection)
    with binary_cursor(connection) as cursor:
        # The statistics know nothing of a new result, so the planner would sort all of it for each page.
        cursor.execute("SET LOCAL enable_sort = off")
        [arrays] = cursor.execute(query.string, query.params, prepare=False).fetchall()
    return pl.DataFrame(
        [_series(table.c[name], values or []) for name, values in zip(columns, arrays, strict=True)]
    )


def read_all(
    connection: sa.Connection, table: sa.Table, result_id: int, columns: Sequence[str], width: int
) -> pl.DataFrame:
    """All rows, of about `width` values each. The first of `columns` is the key."""
    limit = batch_rows(width)
    batches = [read(connection, table, result_id, columns, limit)]
    while len(batches[-1]) == limit:
        batches.append(read(connection, table, result_id, columns, limit, after=batches[-1][-1, 0]))
    return pl.concat([batches[0], *(batch for batch in batches[1:] if len(batch))], rechunk=True)


def read_blocks(
    connection: sa.Connection, table: sa.Table, result_id: int, after: str = ""
) -> Iterator[Block]:
    """One at a time, from the first with a key beyond `after`, or else the last."""
    query = (
        f"SELECT last_key, is_last, arrow FROM {blocks.name} WHERE result_id = %s AND list = %s "
        "AND (last_key > %s OR is_last) ORDER BY last_key LIMIT 1"
    )
    with binary_cursor(connection) as cursor:
        while found := cursor.execute(query, (result_id, table.name, after)).fetchone():
            block = Block(*found)
            yield block
            if block.is_last:
                return
            after = block.last_key


def read_chunks(connection: sa.Connection, result_id: int, step: int) -> dict[str, pl.DataFrame]:
    query = (
        f"SELECT part, content FROM {result_chunks.name} WHERE result_id = %s AND step = %s ORDER BY position"
    )
    with binary_cursor(connection) as cursor:
        return chunks.join(cursor.execute(query, (result_id, step)))


def batch_rows(width: int) -> int:
    """How many rows of `width` values to move at a time."""
    return max(1, _CELLS_PER_BATCH // width)


def delete(connection: sa.Connection, result_id: int) -> None:
    for table in (nodes, rows, clusters, steps, result_chunks, blocks):
        connection.execute(sa.delete(table).where(table.c.result_id == result_id))
    connection.execute(sa.delete(results).where(results.c.id == result_id))


def total_bytes(connection: sa.Connection) -> int:
    return int(connection.scalar(sa.select(sa.func.sum(results.c.bytes))) or 0)


def _matches(column: sa.Column[Any], wanted: object) -> sa.ColumnElement[bool]:
    """A series stands for any of its values."""
    if not isinstance(wanted, pl.Series):
        return column == wanted
    # The driver would spell a long list out in Python, value by value.
    elements = '"' + wanted.cast(pl.String).str.replace_many(["\\", '"'], ["\\\\", '\\"']) + '"'
    spelled = f"{{{elements.str.join(',').item()}}}"
    array = ARRAY(sa.Integer) if wanted.dtype.is_integer() else ARRAY(sa.Text)
    return column == sa.any_(sa.cast(sa.literal(spelled), array))


def _series(column: sa.Column[Any], values: list[Any]) -> pl.Series:
    if isinstance(column.type, ARRAY):
        return pl.Series(column.name, np.array(values, np.float64))
    return pl.Series(column.name, values, dtype_of(column))
