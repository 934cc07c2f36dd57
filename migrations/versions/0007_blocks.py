"""Each result's size and blocks, and a node's only row beside it."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "results",
        sa.Column("id", sa.BigInteger, nullable=False, autoincrement=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("terms", ARRAY(sa.Text), nullable=False),
        sa.Column("classes", ARRAY(sa.Text)),
        sa.PrimaryKeyConstraint("id", name="pk_results"),
    )
    op.create_table(
        "result_blocks",
        sa.Column("result_id", sa.BigInteger, nullable=False),
        sa.Column("list", sa.Text, nullable=False),
        sa.Column("last_key", sa.Text(collation="C"), nullable=False),
        sa.Column("is_last", sa.Boolean, nullable=False),
        sa.Column("arrow", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("result_id", "list", "last_key", name="pk_result_blocks"),
    )
    # A block is compressed already, so Postgres need not try again.
    op.execute("ALTER TABLE result_blocks ALTER COLUMN arrow SET STORAGE EXTERNAL")
    op.add_column("result_nodes", sa.Column("row", sa.Integer))
    op.add_column("result_nodes", sa.Column("target", sa.Double))
    op.add_column("result_nodes", sa.Column("targets", ARRAY(sa.Double)))
    op.add_column("result_nodes", sa.Column("target_class", sa.Text))
