"""A result becomes a model's manifest and parts, and a job may be imported without any upload."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_BULKY = (
    *("result_parts", "result_nodes", "result_rows", "result_clusters"),
    *("graph_chunks", "dataset_chunks", "task_chunks"),
)


def upgrade() -> None:
    op.create_table(
        "result_parts",
        sa.Column("result_id", sa.BigInteger, nullable=False, autoincrement=False),
        sa.Column("part", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("result_id", "part", "position", name="pk_result_parts"),
    )
    op.execute("ALTER TABLE result_parts ALTER COLUMN content SET STORAGE EXTERNAL")
    op.add_column("results", sa.Column("manifest", sa.Text))
    op.alter_column("jobs", "dataset_id", nullable=True)
    if op.get_bind().scalar(sa.text("SELECT EXISTS (SELECT FROM results)")):
        from migrations import format_1  # It loads the solver, which a new database can do without.

        format_1.convert_all(op.get_bind())
    op.alter_column("results", "manifest", nullable=False)
    for table in ("result_chunks", "result_blocks"):
        op.drop_table(table)
    for table, column in (
        ("jobs", "encoding"),
        ("result_nodes", "parameters"),
        ("result_clusters", "parameters"),
    ):
        op.drop_column(table, column)
    # They only ever saved time, and their jobs start again.
    op.execute("DELETE FROM tasks WHERE kind = 'piece'")
    # By default, autovacuum would leave a deleted job's room until a fifth of a table is dead.
    for table in _BULKY:
        op.execute(f"ALTER TABLE {table} SET (autovacuum_vacuum_scale_factor = 0)")
