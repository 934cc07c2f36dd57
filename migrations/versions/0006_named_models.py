"""Names that point at jobs, and their histories."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_Moment, _Name = sa.DateTime(timezone=True), sa.Text(collation="C")
_VIEWS = {
    "named_models": "SELECT name, job_id, version, created_at, updated_at FROM model_names",
    "named_model_history": "SELECT name, version, action, job_id, at FROM model_changes",
}


def upgrade() -> None:
    op.create_table(
        "model_names",
        sa.Column("name", _Name, nullable=False),
        sa.Column("job_id", sa.Uuid, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("created_at", _Moment, nullable=False),
        sa.Column("updated_at", _Moment, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_model_names"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_model_names_job_id"),
    )
    op.create_index("ix_model_names_job_id", "model_names", ["job_id"])
    op.create_table(
        "model_changes",
        sa.Column("name", _Name, nullable=False),
        sa.Column("version", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("job_id", sa.Uuid, nullable=False),
        sa.Column("at", _Moment, nullable=False),
        sa.Column("is_undone", sa.Boolean, nullable=False, server_default="false"),
        sa.PrimaryKeyConstraint("name", "version", name="pk_model_changes"),
        sa.ForeignKeyConstraint(
            ["name"], ["model_names.name"], name="fk_model_changes_name", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "model_candidates",
        sa.Column("job_id", sa.Uuid, nullable=False),
        sa.Column("at", _Moment, nullable=False, server_default=sa.func.now()),
    )
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
