"""What a job will ask of a worker, estimated before it runs."""

import math
from dataclasses import replace

from app.work import workers_store
from app.work.store import Demand
from app.work.workers_store import Cluster
from netlasso.errors import Invalid
from netlasso.fitting.plan import Plan
from netlasso.spec import ResolvedSpec

# All of these are bytes, fitted to what `make bench ARGS=service/estimates` measures.
# Buffers that any but a small job fills.
_BUFFERS, _BUFFERS_PER_ROW = 100_000_000, 20_000
# The solver's peak per edge and node, as its benchmark bounds it, plus the graph as it is loaded.
_PER_ELEMENT, _PER_PARAMETER = 130, 40
_PER_NODE, _PER_ROW, _PER_ID_BYTE = 150, 200, 6
# A row's features, as encoded and in the solver; its columns as read; and each of its linear predictions.
_PER_FEATURE, _PER_COLUMN, _PER_OUTPUT = 32, 64, 150
# A node's features times themselves, for its own regression.
_PER_PRODUCT = 24
# Each row's nearest labels, for the shared effects.
_PER_SHARED_ROW = 1000
# The inputs of the trees, as they are found and in XGBoost. Few folds give more examples than these.
_PER_TREE_INPUT, _TREE_INPUTS, _MOST_EXAMPLES = 70, 30, 240_000
# Each fold has a graph, and two are solved side by side.
_FOLDS_AT_ONCE, _PER_ELEMENT_OF_FOLDS = 2, 250
# A coordinator holds the graph and the answer. A shard holds its share of a solve, and ghosts of the rest.
_PER_COORDINATED_ELEMENT, _PER_ANSWER, _SHARD_OVERHEAD = 90, 32, 1.3
_SECONDS_PER_PARAMETER, _SECONDS_PER_CELL = 2e-6, 1e-7
# As many solves as these take about as long.
_PATH, _SEARCH_FOR_CLUSTERS, _TUNING = 15, 10, 25
_SLOWER_LOSS = 3
# Added for a sharded job, which may wait for the cluster, so that it never passes for short work.
_CLUSTER_SECONDS = 60


def estimate(plan: Plan, n_edges: int) -> Demand:
    spec, design = plan.spec, plan.design
    n_nodes, n_rows, n_parameters = len(design.nodes), len(design.row_nodes), design.encoding.n_parameters
    n_cells = n_rows * (len(design.encoding.features) + design.values.shape[1])
    one_solve = (n_nodes + n_edges) * n_parameters * _SECONDS_PER_PARAMETER + n_cells * _SECONDS_PER_CELL
    return Demand(
        seconds=one_solve * _n_solves(spec) * (1 if spec.loss == "squared" else _SLOWER_LOSS)
        + _CLUSTER_SECONDS * spec.is_sharded,
        bytes=_peak_bytes(plan, n_nodes + n_edges),
    )


def _peak_bytes(plan: Plan, n_elements: int) -> int:
    spec, design, encoding = plan.spec, plan.design, plan.design.encoding
    n_nodes, n_rows, n_labels = len(design.nodes), len(design.row_nodes), int(design.labeled_rows.sum())
    n_outputs, n_columns = encoding.n_outputs, len(encoding.all_columns)
    id_bytes = int(
        design.nodes.str.len_bytes().to_numpy()[design.row_nodes].sum() + design.nodes.estimated_size()
    )
    table = _PER_NODE * n_nodes + (_PER_ROW + _PER_COLUMN * n_columns) * n_rows + _PER_ID_BYTE * id_bytes // 2
    solve = _rows_bytes(plan) + _PER_SHARED_ROW * n_labels * bool(encoding.shared)
    if spec.is_sharded:
        solve += _PER_COORDINATED_ELEMENT * n_elements + _PER_ANSWER * n_nodes * encoding.n_parameters
    else:
        solve += _steps_bytes(plan, n_elements)
    if spec.holds_out:
        solve = _FOLDS_AT_ONCE * solve + _PER_ELEMENT_OF_FOLDS * n_elements
    if spec.holds_out and spec.boost is not False:
        solve += (
            _PER_TREE_INPUT
            * min(n_labels, _MOST_EXAMPLES)
            * (len(encoding.columns) + _TREE_INPUTS * n_outputs)
        )
    return min(_BUFFERS, _BUFFERS_PER_ROW * (n_rows + n_nodes)) + table + solve


def _rows_bytes(plan: Plan) -> int:
    encoding, n_labels = plan.design.encoding, int(plan.design.labeled_rows.sum())
    return n_labels * (_PER_FEATURE * encoding.n_slopes + _PER_OUTPUT * encoding.n_outputs)


def _steps_bytes(plan: Plan, n_elements: int) -> int:
    """What only those who take a solve's steps hold."""
    encoding, n_labels = plan.design.encoding, int(plan.design.labeled_rows.sum())
    products = encoding.n_slopes * min(n_labels, len(plan.design.nodes) * encoding.n_slopes)
    return n_elements * (_PER_ELEMENT + _PER_PARAMETER * encoding.n_parameters) + _PER_PRODUCT * products


def admit(
    plan: Plan, n_edges: int, asked: int | None, most: int | None, cluster: Cluster | None
) -> tuple[Plan, Demand]:
    """The plan with its count of shards, and what it asks of a worker. `most` is the largest one's bytes."""
    demand = estimate(plan, n_edges)
    if most is None or cluster is None:
        return plan, demand
    if plan.spec.is_sharded or (asked is None and demand.bytes > most and cluster.n_shards > 1):
        shards = _count_shards(plan, n_edges, asked, cluster)
        plan = replace(plan, spec=ResolvedSpec.of(plan.spec, {"shards": shards}))
        demand = estimate(plan, n_edges)
    if demand.bytes <= most:
        return plan, demand
    if plan.spec.is_sharded:
        message = workers_store.too_large(demand.bytes, most, "That is only what its shards leave to it.")
    elif cluster.n_shards > 1:
        message = workers_store.too_large(demand.bytes, most, "Or leave `shards` out, to use the cluster.")
    else:
        message = workers_store.too_large(demand.bytes, most)
    raise Invalid(message, expected_bytes=demand.bytes, worker_bytes=most)


def _count_shards(plan: Plan, n_edges: int, asked: int | None, cluster: Cluster) -> int:
    if not cluster.n_shards:
        raise Invalid(
            "shards: No worker reaches a Dask cluster. Start one with `netlasso serve --shards N`, "
            "or name one in NETLASSO_DASK_URL.",
            field="shards",
        )
    if asked and asked > cluster.n_shards:
        raise Invalid(f"shards: The Dask cluster has only {cluster.n_shards} workers.", field="shards")
    if not cluster.shard_bytes:
        return asked or cluster.n_shards
    total = _SHARD_OVERHEAD * (_steps_bytes(plan, len(plan.design.nodes) + n_edges) + _rows_bytes(plan))
    needed = max(2, math.ceil(total / cluster.shard_bytes))
    if needed > (asked or cluster.n_shards):
        raise Invalid(
            f"shards: The job needs {needed} Dask workers of {cluster.shard_bytes / 2**30:.3g} GiB, and "
            + (
                f"asks for {asked}. Raise it, or leave it out."
                if asked
                else f"has {cluster.n_shards}. Add some."
            ),
            field="shards",
        )
    return asked or needed


def _n_solves(spec: ResolvedSpec) -> int:
    if spec.holds_out:
        return _TUNING
    if spec.n_clusters is not None:
        return _SEARCH_FOR_CLUSTERS
    if isinstance(spec.lambda_, list):
        return len(spec.lambda_)
    return _PATH if spec.lambda_ == "path" else 1
