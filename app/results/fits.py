"""The way in to a job's results, which shuts once the job is deleted."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self
from uuid import UUID

import cachetools
import sqlalchemy as sa

from app.db import transaction
from app.errors import Conflict
from app.jobs import store as jobs
from app.jobs.schemas import ResolvedSpec
from app.jobs.status import Result
from app.work.endings import endings
from app.work.states import ACTIVE
from netlasso.design.encoding import Encoding
from netlasso.errors import Invalid

# A deletion is announced at once. This bounds the wait if the listening connection has died unnoticed.
_TRUSTED_SECONDS = 5.0


@dataclass(frozen=True)
class Fit:
    """One solution of a job. It never changes, so it can key a cache."""

    job_id: UUID
    result_id: int
    step: int
    spec: ResolvedSpec = field(compare=False)
    encoding: Encoding = field(compare=False)
    # The job's, which describes its default step.
    result: Result = field(compare=False)

    @property
    def is_in_rows(self) -> bool:
        return self.step == self.result.step

    def at_default_step(self) -> Self:
        return replace(self, step=self.result.step)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Raises `NotFound` afterwards if the job is gone, lest deleted rows pass for a short list."""
        with transaction() as connection:
            yield connection
            jobs.get_result_id(connection, self.job_id)


# By job: the epoch of endings in which its fit was last seen to exist, and that fit.
_opened = cachetools.TTLCache[str, tuple[int, Fit]](256, _TRUSTED_SECONDS)
_opening = threading.Lock()


def recently_opened(job_id: str) -> Fit | None:
    """What `open_fit` gave a moment ago, unless any job has ended or been deleted since."""
    with _opening:
        epoch, fit = _opened.get(job_id, (None, None))
    return fit if epoch == endings.epoch else None


def open_fit(job_id: UUID, step: int | None = None) -> Fit:
    """Always asks Postgres, since another API process may have deleted the job."""
    epoch = endings.epoch
    with transaction() as connection:
        state, result_id = jobs.get_result_id(connection, job_id)
    if result_id is None:
        mend = "Wait for it: GET it with `Prefer: wait=60`." if state in ACTIVE else "Submit it again."
        raise Conflict(f"Job {job_id} has no results: its state is {state}. {mend}", state=state)
    fit = _describe(job_id, result_id)
    with _opening:
        _opened[str(job_id)] = epoch, fit
    if step is None:
        return fit
    if step >= fit.result.n_steps:
        raise Invalid(
            f"step: The job's last step is {fit.result.n_steps - 1}. GET /v1/jobs/{job_id}/path lists them.",
            field="step",
        )
    return replace(fit, step=step)


@lru_cache(maxsize=256)
def _describe(job_id: UUID, result_id: int) -> Fit:
    with transaction() as connection:
        job = jobs.get_recipe(connection, job_id)
    spec, result = ResolvedSpec.model_validate(job["resolved"]), Result.model_validate(job["result"])
    return Fit(job_id, result_id, result.step, spec, Encoding.model_validate(job["encoding"]), result)
