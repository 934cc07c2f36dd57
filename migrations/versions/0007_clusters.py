"""Each worker announces the Dask cluster that it reaches."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("workers", sa.Column("n_shards", sa.Integer, nullable=False, server_default="0"))
    op.add_column("workers", sa.Column("shard_bytes", sa.BigInteger, nullable=False, server_default="0"))
