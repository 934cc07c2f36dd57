"""An earlier job's solution as the start of a refit."""

from typing import NamedTuple
from uuid import UUID

import numpy as np
import polars as pl

import solver
from app.errors import Conflict, NotFound
from app.jobs.schemas import ResolvedSpec
from app.results.cache import cached, remember, size_of
from app.results.fits import open_fit
from app.results.models import load_model
from app.results.points import NO_CLUSTER, rows_of
from netlasso.design import node_ids
from solver.arrays import Floats


class _Start(NamedTuple):
    nodes: pl.Series
    x: Floats
    # Results leave it out, so only the process that solved the job has it.
    flow: Floats | None

    def estimated_size(self) -> float:
        return size_of(self.nodes) + self.x.nbytes + (0 if self.flow is None else self.flow.nbytes)


def keep(job_id: UUID, nodes: pl.Series, solution: solver.Solution) -> None:
    remember(_Start(nodes, solution.x, solution.flow), _read, job_id)


def find(spec: ResolvedSpec, nodes: pl.Series, problem: solver.Problem) -> solver.Start | None:
    """None where no start is known, or where one could change more than the speed."""
    if spec.warm_start is None or not problem.penalty.is_convex:
        return None
    try:
        earlier = _read(spec.warm_start)
    except (NotFound, Conflict):
        return None
    if earlier.x.shape[1] != len(problem.origin):
        return None
    x, flow = earlier.x, earlier.flow
    if not nodes.equals(earlier.nodes):
        positions = node_ids.locate(nodes, earlier.nodes)
        x = rows_of(x, np.where(positions == node_ids.UNKNOWN, NO_CLUSTER, positions))
    return solver.Start(x, flow if flow is not None and len(flow) == problem.graph.n_edges else None)


@cached
def _read(job_id: UUID) -> _Start:
    model = load_model(open_fit(job_id))
    return _Start(model.nodes, rows_of(model.parameters, model.clusters), None)
