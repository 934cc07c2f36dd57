"""A job's diagnostics: load the fit, examine it, store the findings."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

import solver
from app.diagnostics import partitions
from app.diagnostics.schemas import ResolvedDiagnosticsSpec
from app.jobs import planning, posing
from app.jobs.status import Progress
from app.results import store as results
from app.results.fits import open_fit
from app.results.models import load_model, read_graph
from app.results.points import rows_of
from app.tasks import store
from app.work.states import State
from solver.arrays import Floats
from worker import findings, loading
from worker.lease import Lease

_EXAMINING, _STORING = 0.05, 0.95


class _Stored(NamedTuple):
    x: Floats
    clusters: NDArray[np.int32]
    lam: float


def diagnose(lease: Lease) -> None:
    def report(fraction: float) -> None:
        lease.check()
        lease.progress = Progress(fraction=_EXAMINING + (_STORING - _EXAMINING) * fraction, phase="solving")

    spec = ResolvedDiagnosticsSpec.model_validate(lease.claim.resolved)
    fit = open_fit(lease.claim.job_id, spec.step)
    model = load_model(fit)
    x = rows_of(model.parameters, model.clusters)
    graph = read_graph(fit)
    with fit.reading() as connection:
        lam = results.read(connection, results.steps, fit.result_id, ["lambda"], 1, step=fit.step).item()
        design = replace(planning.load_design(connection, fit.spec, graph.nodes), encoding=fit.encoding)
        if spec.partition is None:
            cluster, names = model.clusters, pl.Series(np.arange(len(model.parameters)))
        else:
            cluster, names = partitions.from_column(connection, fit.spec, design, spec.partition)
    found = solver.diagnose(
        posing.pose(fit.spec, design, loading.graph_of(fit.spec, design, graph)),
        _Stored(x, model.clusters, lam),
        cluster,
        sigma=spec.sigma,
        n_suggestions=spec.n_suggestions,
        progress=report,
    )
    lease.progress = Progress(fraction=_STORING, phase="storing")
    table = findings.cluster_table(found.clusters, names)
    result = findings.summarize(found, table, spec, design.nodes, cluster, names)
    done = Progress(fraction=1.0, phase="done")

    def write(connection: sa.Connection) -> None:
        # First, since the output can refer only to a task that is still there.
        lease.finish(connection, State.SUCCEEDED, progress=done.model_dump(), result=result.model_dump())
        store.write_output(connection, lease.claim.id, table)

    lease.commit(write)
