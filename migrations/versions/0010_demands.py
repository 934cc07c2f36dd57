"""What work asks of a worker, and what each worker has. A task's output need not be a table."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for table in ("jobs", "tasks"):
        op.add_column(table, sa.Column("expected_seconds", sa.Double))
        op.add_column(table, sa.Column("expected_bytes", sa.BigInteger, nullable=False, server_default="0"))
    op.execute("DELETE FROM workers")
    op.add_column("workers", sa.Column("slots", sa.Integer, nullable=False))
    op.add_column("workers", sa.Column("memory_bytes", sa.BigInteger, nullable=False))
    op.alter_column("task_chunks", "parquet", new_column_name="content")
