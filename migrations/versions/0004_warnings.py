"""The views of nodes and rows show each prediction's warnings."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_CODES = ("outside_range", "far_from_data", "unseen_category", "moved_node", "no_neighbors")
_CASES = ", ".join(f"CASE WHEN flags & {1 << bit} > 0 THEN '{code}' END" for bit, code in enumerate(_CODES))
_PREDICTIONS = (
    "prediction, lower_bound, upper_bound, predictions, lower_bounds, upper_bounds, "
    f"prediction_class, probabilities, array_remove(ARRAY[{_CASES}], NULL) AS warnings"
)
_ROW = f'id AS job_id, "row", node, target, targets, target_class, {_PREDICTIONS}'


def upgrade() -> None:
    for table in ("result_nodes", "result_rows"):
        op.add_column(table, sa.Column("flags", sa.SmallInteger))
    op.execute(f"""
        CREATE OR REPLACE VIEW job_nodes AS
        SELECT id AS job_id, node, cluster, support, low, high, {_PREDICTIONS}
        FROM jobs JOIN result_nodes USING (result_id)
    """)
    op.execute(f"""
        CREATE OR REPLACE VIEW job_rows AS
        SELECT {_ROW} FROM jobs JOIN result_nodes USING (result_id) WHERE "row" IS NOT NULL
        UNION ALL
        SELECT {_ROW} FROM jobs JOIN result_rows USING (result_id)
    """)
