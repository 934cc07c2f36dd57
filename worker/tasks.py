"""A job: load, fit, store."""

import logging
import tempfile
import time
from typing import IO

import sqlalchemy as sa

import solver
from app.jobs.schemas import ResolvedSpec
from app.jobs.status import Feature, Progress, Result, Timings
from app.work.states import State
from worker import fitting, loading, notices, storing, tuning
from worker.budget import Budget
from worker.helpers import FreeWorkers
from worker.lease import Lease
from worker.trail import Trail, finite

# Where solving starts, as a fraction of the job.
_SOLVING = 0.05
# Beyond this, the steps of a path wait on disk.
_SPOOL_MEMORY_BYTES = 64 * 1024**2

logger = logging.getLogger(__name__)


def warm_up() -> None:
    """Load the kernels, so that no job waits for them."""
    started = time.perf_counter()
    solver.warm_up()
    logger.info("Ready for jobs after %.1f s of warming up", time.perf_counter() - started)


def fit(lease: Lease) -> None:
    with tempfile.SpooledTemporaryFile(_SPOOL_MEMORY_BYTES) as spool:
        _fit(lease, spool)


def _fit(lease: Lease, spool: IO[bytes]) -> None:
    spec = ResolvedSpec.model_validate(lease.claim.resolved)
    started, helpers = time.perf_counter(), FreeWorkers(lease.claim)
    if spec.chooses_lambda:
        helpers.call_up()
    inputs = loading.load(spec, lease.check)
    loaded = time.perf_counter()
    trail, budget = Trail(spool), Budget(lease, spec, _SOLVING, storing.START)
    fitted = fitting.fit(spec, inputs, budget, helpers, trail)
    lease.check()
    solved = time.perf_counter() - trail.seconds_spooling
    spec, encoding, shown = fitted.spec, fitted.design.encoding, trail.shown

    def store(connection: sa.Connection) -> None:
        result_id = storing.store(lease, connection, spec, fitted.design, trail, inputs.built)
        result = Result(
            lambda_=shown.lambda_,
            objective=shown.objective,
            gap=shown.gap,
            iterations=sum(step.iterations for step in trail.steps),
            method=shown.method,
            stop_reason=trail.stop_reason,
            n_clusters=shown.n_clusters if spec.fuses else None,
            step=trail.steps.index(shown),
            n_steps=len(trail.steps),
            lambda_critical=finite(fitted.lambda_critical),
            classes=encoding.classes,
            features=[Feature(name=n, fill=f) for n, f in zip(encoding.features, encoding.fill, strict=True)],
            validation=None if fitted.choice is None else tuning.validation(fitted.choice),
            warnings=list(notices.about(fitted, inputs.graph, inputs.built, trail)),
            timings=Timings(load=loaded - started, solve=solved - loaded, store=time.perf_counter() - solved),
        )
        lease.finish(
            connection,
            State.SUCCEEDED if trail.stop_reason == solver.StopReason.converged else State.UNCONVERGED,
            progress=Progress(fraction=1.0, phase="done", gap=result.gap).model_dump(),
            result=result.model_dump(by_alias=True),
            result_id=result_id,
            encoding=encoding.model_dump(),
            # Submitted again, it must not depend on a job that may be gone by then.
            resolved=spec.model_dump(mode="json", by_alias=True) | {"warm_start": None},
        )

    lease.commit(store)
