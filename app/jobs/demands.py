"""What a job will ask of a worker, estimated before it runs."""

from app.work import workers_store
from app.work.store import Demand
from netlasso.errors import Invalid
from netlasso.fitting.plan import Plan
from netlasso.spec import ResolvedSpec

# All of these are bytes, fitted to what `make bench ARGS=service/estimates` measures.
# Buffers that any but a small job fills.
_BUFFERS, _BUFFERS_PER_ROW = 100_000_000, 20_000
# The solver's peak per edge and node, as docs/performance.md bounds it, plus the graph as it is loaded.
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
_SECONDS_PER_PARAMETER, _SECONDS_PER_CELL = 2e-6, 1e-7
# As many solves as these take about as long.
_PATH, _SEARCH_FOR_CLUSTERS, _TUNING = 15, 10, 25
_SLOWER_LOSS = 3


def estimate(plan: Plan, n_edges: int) -> Demand:
    spec, design = plan.spec, plan.design
    n_nodes, n_rows, n_parameters = len(design.nodes), len(design.row_nodes), design.encoding.n_parameters
    n_cells = n_rows * (len(design.encoding.features) + design.values.shape[1])
    one_solve = (n_nodes + n_edges) * n_parameters * _SECONDS_PER_PARAMETER + n_cells * _SECONDS_PER_CELL
    return Demand(
        seconds=one_solve * _n_solves(spec) * (1 if spec.loss == "squared" else _SLOWER_LOSS),
        bytes=_peak_bytes(plan, n_nodes + n_edges),
    )


def _peak_bytes(plan: Plan, n_elements: int) -> int:
    spec, design, encoding = plan.spec, plan.design, plan.design.encoding
    n_nodes, n_rows, n_labels = len(design.nodes), len(design.row_nodes), int(design.labeled_rows.sum())
    n_outputs, n_slopes, n_columns = encoding.n_outputs, encoding.n_slopes, len(encoding.all_columns)
    id_bytes = int(
        design.nodes.str.len_bytes().to_numpy()[design.row_nodes].sum() + design.nodes.estimated_size()
    )
    table = _PER_NODE * n_nodes + (_PER_ROW + _PER_COLUMN * n_columns) * n_rows + _PER_ID_BYTE * id_bytes // 2
    solve = n_elements * (_PER_ELEMENT + _PER_PARAMETER * encoding.n_parameters)
    solve += n_labels * (
        _PER_FEATURE * n_slopes + _PER_OUTPUT * n_outputs + _PER_SHARED_ROW * bool(encoding.shared)
    )
    solve += _PER_PRODUCT * n_slopes * min(n_labels, n_nodes * n_slopes)
    if spec.holds_out:
        solve = _FOLDS_AT_ONCE * solve + _PER_ELEMENT_OF_FOLDS * n_elements
    if spec.holds_out and spec.boost is not False:
        solve += (
            _PER_TREE_INPUT
            * min(n_labels, _MOST_EXAMPLES)
            * (len(encoding.columns) + _TREE_INPUTS * n_outputs)
        )
    return min(_BUFFERS, _BUFFERS_PER_ROW * (n_rows + n_nodes)) + table + solve


def refuse_if_too_large(demand: Demand, most: int | None) -> None:
    if most is not None and demand.bytes > most:
        raise Invalid(
            workers_store.too_large(demand.bytes, most), expected_bytes=demand.bytes, worker_bytes=most
        )


def _n_solves(spec: ResolvedSpec) -> int:
    if spec.holds_out:
        return _TUNING
    if spec.n_clusters is not None:
        return _SEARCH_FOR_CLUSTERS
    if isinstance(spec.lambda_, list):
        return len(spec.lambda_)
    return _PATH if spec.lambda_ == "path" else 1
