"""Regions, and jobs that use several uploads."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0005"
down_revision = "0004"

_CODES = ("outside_range", "far_from_data", "unseen_category", "moved_node", "no_neighbors")
_CASES = ", ".join(f"CASE WHEN flags & {1 << bit} > 0 THEN '{code}' END" for bit, code in enumerate(_CODES))
_OUTCOMES = (
    "prediction, lower_bound, upper_bound, predictions, lower_bounds, upper_bounds, prediction_class, "
    f"probabilities, array_remove(ARRAY[{_CASES}], NULL) AS warnings, region"
)
_ROW = f'id AS job_id, "row", node, target, targets, target_class, {_OUTCOMES}'
_VIEWS = {
    "job_nodes": f"""
        SELECT id AS job_id, node, cluster, support, low, high, {_OUTCOMES}
        FROM jobs JOIN result_nodes USING (result_id)
    """,
    "job_rows": f"""
        SELECT {_ROW} FROM jobs JOIN result_nodes USING (result_id) WHERE "row" IS NOT NULL
        UNION ALL
        SELECT {_ROW} FROM jobs JOIN result_rows USING (result_id)
    """,
    "job_regions": """
        SELECT id AS job_id, region, size, n_labeled, score, start, "end"
        FROM jobs JOIN result_regions USING (result_id)
    """,
    "job_region_coefficients": """
        SELECT id AS job_id, region, class, term, value, standard_error
        FROM jobs JOIN result_regions USING (result_id),
        unnest(classes, terms, coefficients, standard_errors)
            AS coefficient(class, term, value, standard_error)
    """,
}


def upgrade() -> None:
    for table in ("result_nodes", "result_rows"):
        op.add_column(table, sa.Column("region", sa.Integer))
    op.create_table(
        "result_regions",
        sa.Column("result_id", sa.BigInteger, nullable=False, autoincrement=False),
        sa.Column("region", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("n_labeled", sa.Integer, nullable=False),
        sa.Column("score", sa.Double),
        sa.Column("start", sa.Text),
        sa.Column("end", sa.Text),
        sa.Column("classes", ARRAY(sa.Text)),
        sa.Column("terms", ARRAY(sa.Text), nullable=False),
        sa.Column("coefficients", ARRAY(sa.Double), nullable=False),
        sa.Column("standard_errors", ARRAY(sa.Double), nullable=False),
        sa.PrimaryKeyConstraint("result_id", "region", name="pk_result_regions"),
    )
    for name, query in _VIEWS.items():
        op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
    for kind in ("graph", "dataset"):
        table = f"job_{kind}s"
        op.create_table(
            table,
            sa.Column("job_id", sa.Uuid, nullable=False),
            sa.Column("upload_id", sa.Uuid, nullable=False),
            sa.PrimaryKeyConstraint("job_id", "upload_id", name=f"pk_{table}"),
            sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=f"fk_{table}_job_id", ondelete="CASCADE"),
            sa.ForeignKeyConstraint(["upload_id"], [f"{kind}s.id"], name=f"fk_{table}_upload_id"),
        )
        op.create_index(f"ix_{table}_upload_id", table, ["upload_id"])
