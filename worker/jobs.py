"""A job: load, fit, store."""

import logging
import time
from uuid import UUID

import sqlalchemy as sa

import solver
from app.errors import Conflict, NotFound
from app.jobs import inputs
from app.jobs.schemas import JobSpec
from app.results import storing
from app.results.models import open_model
from netlasso.fitting.fit import fit_model
from netlasso.fitting.solving import WarmStart
from netlasso.model import Model
from netlasso.report import Progress
from worker.helpers import FreeWorkers
from worker.lease import Lease
from worker.machine import threads_per_job

# Where storing starts, as a fraction of the job.
_STORING = 0.9

logger = logging.getLogger(__name__)


def warm_up() -> None:
    """Load the kernels, so that no job waits for them."""
    started = time.perf_counter()
    solver.warm_up()
    logger.info("Ready for jobs after %.1f s of warming up", time.perf_counter() - started)


def run(lease: Lease) -> None:
    spec = JobSpec.model_validate(lease.claim.resolved)
    model = _fit(lease, spec)

    def report(fraction: float) -> None:
        lease.check()
        lease.progress = Progress(
            fraction=_STORING + (1 - _STORING) * fraction, phase="storing", gap=model.result.gap
        )

    def store(connection: sa.Connection) -> None:
        report(0.0)
        ending = storing.keep(
            connection, model.contents, has_uploaded_graph=isinstance(spec.graph, UUID), report=report
        )
        # Submitted again, it must not depend on a job that may be gone by then.
        resolved = {**lease.claim.resolved, **model.resolved, "warm_start": None}
        lease.finish(connection, **ending, resolved=resolved)

    lease.commit(store)


def _fit(lease: Lease, spec: JobSpec) -> Model:
    def report(progress: Progress) -> bool:
        lease.progress = progress.model_copy(update={"fraction": _STORING * progress.fraction})
        return lease.lost

    started, graph = time.perf_counter(), inputs.load_graph(spec)
    return fit_model(
        inputs.load_table(spec, graph),
        graph,
        spec,
        threads=threads_per_job(),
        callback=report,
        helpers=FreeWorkers(lease.claim.job_id),
        warm_start=_warm_start(spec),
        started=started,
    )


def _warm_start(spec: JobSpec) -> WarmStart | None:
    if spec.warm_start is None:
        return None
    try:
        return WarmStart.of(open_model(spec.warm_start))
    except NotFound, Conflict:
        return None
