"""The views that dashboards query. docs/operations.md describes them."""

from alembic import op

revision = "0002"
down_revision = "0001"

_PREDICTIONS = (
    "prediction, lower_bound, upper_bound, predictions, lower_bounds, upper_bounds, "
    "prediction_class, probabilities"
)
_ROW = f'id AS job_id, "row", node, target, targets, target_class, {_PREDICTIONS}'
# Each side of a union has its own join, or a filter on the job would not reach the index.
_VIEWS = {
    "job_summaries": """
        SELECT jobs.id AS job_id, name, state, graph_id, dataset_id, created_at, started_at, finished_at,
            (result ->> 'lambda')::float8 AS lambda,
            (result ->> 'objective')::float8 AS objective,
            (result ->> 'gap')::float8 AS gap,
            (result ->> 'n_clusters')::integer AS n_clusters,
            result -> 'validation' ->> 'metric' AS metric,
            (result -> 'validation' ->> 'score')::float8 AS score,
            error ->> 'message' AS error,
            bytes AS stored_bytes
        FROM jobs LEFT JOIN results ON results.id = result_id
    """,
    "job_nodes": f"""
        SELECT id AS job_id, node, cluster, support, low, high, {_PREDICTIONS}
        FROM jobs JOIN result_nodes USING (result_id)
    """,
    "job_rows": f"""
        SELECT {_ROW} FROM jobs JOIN result_nodes USING (result_id) WHERE "row" IS NOT NULL
        UNION ALL
        SELECT {_ROW} FROM jobs JOIN result_rows USING (result_id)
    """,
    "job_clusters": """
        SELECT id AS job_id, cluster, size, n_labeled FROM jobs JOIN result_clusters USING (result_id)
    """,
    "job_coefficients": """
        SELECT job_id, cluster, node, class, term, value
        FROM (
            SELECT id AS job_id, result_id, cluster, NULL::text COLLATE "C" AS node, coefficients
            FROM jobs JOIN result_clusters USING (result_id)
            UNION ALL
            SELECT id, result_id, NULL, node, coefficients
            FROM jobs JOIN result_nodes USING (result_id) WHERE coefficients[1] IS NOT NULL
        ) AS models JOIN results ON results.id = result_id,
        unnest(classes, terms, coefficients) AS coefficient(class, term, value)
    """,
    "job_path": """
        SELECT id AS job_id, step, lambda, objective, gap, n_clusters, score,
            step = (result ->> 'step')::integer AS is_default
        FROM jobs JOIN result_steps USING (result_id)
    """,
}


def upgrade() -> None:
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
