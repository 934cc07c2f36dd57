"""The tables. The stores say what their columns mean."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.schema import SchemaItem

revision = "0001"
down_revision = None

_Moment = sa.DateTime(timezone=True)
_NodeId = sa.Text(collation="C")
_Vector = ARRAY(sa.Double)


def upgrade() -> None:
    _create_upload("graph", *_required(n_nodes=sa.Integer, n_edges=sa.BigInteger))
    _create_upload("dataset", *_required(n_rows=sa.BigInteger, columns=JSONB))
    _create_work()
    _create_results()
    # These are compressed already, so Postgres need not try again.
    for table in ("graph_chunks", "dataset_chunks", "result_chunks"):
        op.execute(f"ALTER TABLE {table} ALTER COLUMN content SET STORAGE EXTERNAL")
    op.execute("ALTER TABLE result_blocks ALTER COLUMN arrow SET STORAGE EXTERNAL")


def _create_upload(kind: str, *own: SchemaItem) -> None:
    uploads, chunks = f"{kind}s", f"{kind}_chunks"
    _create(uploads, {"id": sa.Uuid}, *_optional(name=sa.Text), *_required(report=JSONB), _created_at(), *own)
    _index(uploads, "created_at", "id")
    _create(
        chunks,
        {"upload_id": sa.Uuid, "part": sa.Text, "position": sa.Integer},
        *_required(content=sa.LargeBinary),
        _reference(chunks, "upload_id", uploads, "CASCADE"),
    )


def _create_work() -> None:
    _create_ledger(
        "jobs",
        *_required(dataset_id=sa.Uuid, spec=sa.JSON),
        *_optional(name=sa.Text, idempotency_key=sa.Text, graph_id=sa.Uuid),
        *_optional(result_id=sa.BigInteger, encoding=sa.JSON),
        sa.UniqueConstraint("idempotency_key", name="uq_jobs_idempotency_key"),
        sa.UniqueConstraint("result_id", name="uq_jobs_result_id"),
        _reference("jobs", "graph_id", "graphs"),
        _reference("jobs", "dataset_id", "datasets"),
    )
    for columns in (["created_at", "id"], ["name"], ["graph_id"], ["dataset_id"]):
        _index("jobs", *columns)
    _create_ledger(
        "tasks", *_required(job_id=sa.Uuid, kind=sa.Text), _reference("tasks", "job_id", "jobs", "CASCADE")
    )
    _index("tasks", "job_id")
    _create(
        "task_chunks",
        {"task_id": sa.Uuid, "position": sa.Integer},
        *_required(content=sa.LargeBinary),
        _reference("task_chunks", "task_id", "tasks", "CASCADE"),
    )
    _create(
        "workers",
        {"name": sa.Text},
        *_required(expires_at=_Moment, slots=sa.Integer, memory_bytes=sa.BigInteger),
    )
    _create(
        "deleted_jobs",
        {"state": sa.Text, "stage": sa.Text, "bucket": sa.Double},
        *_required(jobs=sa.BigInteger, seconds=sa.Double),
    )


def _create_ledger(name: str, *own: SchemaItem) -> None:
    _create(
        name,
        {"id": sa.Uuid},
        *_required(resolved=sa.JSON, state=sa.Text, progress=sa.JSON),
        *_optional(result=sa.JSON, error=sa.JSON, expected_seconds=sa.Double, worker=sa.Text),
        sa.Column("attempt", sa.Integer, nullable=False, server_default="0"),
        sa.Column("lost_attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("expected_bytes", sa.BigInteger, nullable=False, server_default="0"),
        _created_at(),
        *_optional(lease_expires_at=_Moment, published_at=_Moment, started_at=_Moment, finished_at=_Moment),
        *own,
    )
    _index(name, "state", "created_at")


def _create_results() -> None:
    op.execute(sa.schema.CreateSequence(sa.Sequence("result_ids")))
    _create(
        "results",
        {"id": sa.BigInteger},
        *_required(bytes=sa.BigInteger, terms=ARRAY(sa.Text)),
        *_optional(classes=ARRAY(sa.Text)),
    )
    result = {"result_id": sa.BigInteger}
    _create(
        "result_nodes",
        result | {"node": _NodeId},
        *_optional(cluster=sa.Integer),
        *_required(support=sa.Text),
        *_optional(row=sa.Integer, low=sa.Double, high=sa.Double, coefficients=_Vector, parameters=_Vector),
        *_outcomes(),
    )
    _create("result_rows", result | {"row": sa.Integer}, *_required(node=_NodeId), *_outcomes())
    _create(
        "result_clusters",
        result | {"cluster": sa.Integer},
        *_required(size=sa.Integer, n_labeled=sa.Integer, coefficients=_Vector, parameters=_Vector),
    )
    _create(
        "result_steps",
        result | {"step": sa.Integer},
        sa.Column("lambda", sa.Double, nullable=False),
        *_optional(objective=sa.Double, gap=sa.Double, n_clusters=sa.Integer, score=sa.Double),
    )
    _create(
        "result_chunks",
        result | {"step": sa.Integer, "part": sa.Text, "position": sa.Integer},
        *_required(content=sa.LargeBinary),
    )
    _create(
        "result_blocks",
        result | {"list": sa.Text, "last_key": _NodeId},
        *_required(is_last=sa.Boolean, arrow=sa.LargeBinary),
    )


def _outcomes() -> list[SchemaItem]:
    return [
        *_optional(target=sa.Double, prediction=sa.Double, lower_bound=sa.Double, upper_bound=sa.Double),
        *_optional(targets=_Vector, predictions=_Vector, lower_bounds=_Vector, upper_bounds=_Vector),
        *_optional(target_class=sa.Text, prediction_class=sa.Text, probabilities=_Vector),
    ]


def _create(table: str, key: dict[str, Any], *others: SchemaItem) -> None:
    op.create_table(table, *_required(**key), *others, sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"))


def _required(**types: Any) -> list[SchemaItem]:
    return [sa.Column(name, kind, nullable=False, autoincrement=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[SchemaItem]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def _created_at() -> SchemaItem:
    return sa.Column("created_at", _Moment, nullable=False, server_default=sa.func.now())


def _reference(table: str, column: str, to: str, on_delete: str | None = None) -> SchemaItem:
    return sa.ForeignKeyConstraint([column], [f"{to}.id"], name=f"fk_{table}_{column}", ondelete=on_delete)


def _index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)
