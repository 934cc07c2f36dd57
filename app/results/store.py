"""Results in Postgres: each is a model's manifest and parts, and its default step once more as ordinary rows.

Dashboards query those rows through the views of `migrations`.

Each attempt writes under a result id of its own, so a frozen worker's uncommitted rows never block the next
attempt. There is no foreign key, whose check per row would cost more than the rows themselves.
"""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from app.config import settings
from app.db import metadata
from app.errors import Full
from netlasso.contents.manifest import Manifest

INTERVAL_ENDS = ("lower_bound", "upper_bound")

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
    sa.Column("manifest", sa.Text, nullable=False),
)
parts = _table(
    "result_parts",
    "part",
    sa.Text(),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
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
    # Only under a penalty that forms no clusters, whose rows would hold them.
    sa.Column("coefficients", _Vector),
    # Of the node's row in the dataset, if it has exactly one. That halves the rows of most results.
    sa.Column("row", sa.Integer),
    sa.Column("target", sa.Double),
    sa.Column("targets", _Vector),
    sa.Column("target_class", sa.Text),
    # The bits of the prediction's warnings.
    sa.Column("flags", sa.SmallInteger),
    sa.Column("region", sa.Integer),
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
    sa.Column("flags", sa.SmallInteger),
    sa.Column("region", sa.Integer),
)
regions = _table(
    "result_regions",
    "region",
    sa.Integer(),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("n_labeled", sa.Integer, nullable=False),
    sa.Column("score", sa.Double),
    sa.Column("start", sa.Text),
    sa.Column("end", sa.Text),
    # What each element of the last two belongs to.
    sa.Column("classes", ARRAY(sa.Text)),
    sa.Column("terms", ARRAY(sa.Text), nullable=False),
    sa.Column("coefficients", _Vector, nullable=False),
    sa.Column("standard_errors", _Vector, nullable=False),
)
clusters = _table(
    "result_clusters",
    "cluster",
    sa.Integer(),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("n_labeled", sa.Integer, nullable=False),
    sa.Column("coefficients", _Vector, nullable=False),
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


def new_id(connection: sa.Connection) -> int:
    return connection.execute(sa.select(result_ids.next_value())).scalar_one()


def write_manifest(connection: sa.Connection, result_id: int, manifest: Manifest, n_bytes: int) -> None:
    text, encoding = manifest.to_json(), manifest.encoding
    values = {"id": result_id, "bytes": n_bytes + len(text), "manifest": text}
    values |= names_of_elements(encoding.coefficient_keys, encoding.modeled_classes)
    connection.execute(results.insert(), values)


def names_of_elements(keys: list[str], classes: list[str] | None) -> dict[str, Any]:
    if classes is None:
        return {"terms": keys}
    return {"terms": keys * len(classes), "classes": [name for name in classes for _ in keys]}


def read_manifest(connection: sa.Connection, result_id: int) -> sa.Row[str, list[str]] | None:
    """With the names of the parts."""
    names = (
        sa.select(sa.func.array_agg(parts.c.part))
        .filter_by(result_id=result_id, position=0)
        .scalar_subquery()
    )
    return connection.execute(
        sa.select(results.c.manifest, names).where(results.c.id == result_id)
    ).one_or_none()


def delete(connection: sa.Connection, result_id: int) -> None:
    for table in (parts, nodes, rows, clusters, regions, steps):
        connection.execute(sa.delete(table).where(table.c.result_id == result_id))
    connection.execute(sa.delete(results).where(results.c.id == result_id))


def check_room(connection: sa.Connection) -> None:
    """Refuse a new job if the results have reached the limit. Jobs that were accepted still store theirs."""
    stored, limit = (
        int(connection.scalar(sa.select(sa.func.sum(results.c.bytes))) or 0),
        settings().max_result_bytes,
    )
    if stored >= limit:
        raise Full(
            f"Stored results take {stored:,} bytes, and the limit is {limit:,}. Delete jobs that you no "
            "longer need with DELETE /v1/jobs/{id}, or raise NETLASSO_MAX_RESULT_BYTES.",
            stored=stored,
            limit=limit,
        )
