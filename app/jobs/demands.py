"""What a job will ask of a worker, estimated before it runs."""

from app.work import workers_store
from app.work.store import Demand
from netlasso.errors import Invalid
from netlasso.fitting.plan import Plan
from netlasso.spec import ResolvedSpec

# The solver's peak per edge and node, as docs/performance.md bounds it, plus the graph as it is loaded.
_BYTES_PER_ELEMENT, _BYTES_PER_PARAMETER = 130, 40
# Ids, and the rows of the results.
_BYTES_PER_NODE, _BYTES_PER_ROW = 150, 60
# The values as read, encoded, and twice in the solver.
_BYTES_PER_CELL = 4 * 8
_SECONDS_PER_PARAMETER, _SECONDS_PER_CELL = 2e-6, 1e-7
# As many solves as these take about as long.
_PATH, _SEARCH_FOR_CLUSTERS, _TUNING = 15, 10, 25
_SLOWER_LOSS = 3


def estimate(plan: Plan, n_edges: int) -> Demand:
    spec, design = plan.spec, plan.design
    n_nodes, n_rows, n_parameters = len(design.nodes), len(design.row_nodes), design.encoding.n_parameters
    n_cells = n_rows * (len(design.encoding.features) + design.values.shape[1])
    solving = (n_nodes + n_edges) * (_BYTES_PER_ELEMENT + _BYTES_PER_PARAMETER * n_parameters)
    solving += _BYTES_PER_CELL * n_cells
    one_solve = (n_nodes + n_edges) * n_parameters * _SECONDS_PER_PARAMETER + n_cells * _SECONDS_PER_CELL
    return Demand(
        seconds=one_solve * _n_solves(spec) * (1 if spec.loss == "squared" else _SLOWER_LOSS),
        # Folds are fitted side by side.
        bytes=solving * (2 if spec.chooses_lambda else 1)
        + _BYTES_PER_NODE * n_nodes
        + _BYTES_PER_ROW * n_rows,
    )


def refuse_if_too_large(demand: Demand, most: int | None) -> None:
    if most is not None and demand.bytes > most:
        raise Invalid(
            workers_store.too_large(demand.bytes, most), expected_bytes=demand.bytes, worker_bytes=most
        )


def _n_solves(spec: ResolvedSpec) -> int:
    if spec.chooses_lambda:
        return _TUNING
    if spec.n_clusters is not None:
        return _SEARCH_FOR_CLUSTERS
    if isinstance(spec.lambda_, list):
        return len(spec.lambda_)
    return _PATH if spec.lambda_ == "path" else 1
