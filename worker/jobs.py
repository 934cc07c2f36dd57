"""A job: load, fit, store."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from uuid import UUID

import sqlalchemy as sa

import solver
from app.errors import Conflict, NotFound
from app.jobs import inputs
from app.jobs.schemas import FullSpec
from app.results import storing
from app.results.models import open_model
from netlasso.contents.contents import Contents
from netlasso.fitting.fit import fit_model
from netlasso.fitting.solving import WarmStart
from netlasso.model import Model
from netlasso.report import Progress
from worker import shards
from worker.helpers import FreeWorkers
from worker.lease import Lease
from worker.machine import threads_per_job

if TYPE_CHECKING:
    from distributed import Client

# Where storing starts, as a fraction of the job.
_STORING = 0.9

logger = logging.getLogger(__name__)


def warm_up() -> None:
    """Load the kernels, so that no job waits for them."""
    started = time.perf_counter()
    solver.warm_up()
    logger.info("Ready for jobs after %.1f s of warming up", time.perf_counter() - started)


def run(lease: Lease) -> None:
    spec = FullSpec.model_validate(lease.claim.resolved)
    with shards.connected(lease, spec.shards or 1) as client:
        model = _fit(lease, spec, client)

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
        resolved = {**lease.claim.resolved, **model.resolved, "warm_start": None, "refit": None}
        lease.finish(connection, **ending, resolved=resolved)

    lease.commit(store)


def _fit(lease: Lease, spec: FullSpec, client: Client | None) -> Model:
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
        # A helper would not know the earlier model's categories.
        helpers=None if spec.refit else FreeWorkers(lease.claim.job_id),
        warm_start=_of_model(spec.warm_start, WarmStart.of),
        started=started,
        earlier=_of_model(spec.refit, Contents.in_memory),
        client=client,
    )


def _of_model[Taken](job_id: UUID | None, take: Callable[[Contents], Taken]) -> Taken | None:
    """A job can do without one that has been deleted meanwhile."""
    try:
        return None if job_id is None else take(open_model(job_id))
    except NotFound, Conflict:
        return None
