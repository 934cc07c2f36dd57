"""A piece of another worker's job: a fold's fit, or a point of its path."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import solver
from app import db
from app.jobs import store as jobs
from app.jobs.schemas import ResolvedSpec
from app.tasks import pieces_store as store
from app.work.states import State
from solver import Output, Subtask
from worker import loading, points, tuning
from worker.helpers import GET_READY
from worker.lease import Lease
from worker.machine import threads_per_job


@dataclass
class _Job:
    spec: ResolvedSpec
    inputs: loading.Inputs

    @cached_property
    def study(self) -> solver.Study:
        spec = self.spec
        return tuning.study_of(
            spec, self.inputs, method=spec.method, tolerance=spec.tolerance, threads=threads_per_job()
        )

    @cached_property
    def points(self) -> points.Points:
        return points.Points(self.inputs)

    def work(self, piece: Subtask, lease: Lease) -> Output:
        if piece == GET_READY:
            return {}
        return (self.points if piece.name == points.NAME else self.study).work(piece, lambda: lease.lost)


# The job that was helped last, which most likely has more pieces.
_loaded: dict[UUID, _Job] = {}


def help_with(lease: Lease) -> None:
    piece = Subtask(lease.claim.resolved["name"], tuple(lease.claim.resolved["arguments"]))
    job = _load(lease.claim.job_id)
    lease.check()
    output = job.work(piece, lease)
    lease.check()
    with db.transaction() as connection:
        # First, since the output can refer only to a task that is still there.
        lease.finish(connection, State.SUCCEEDED)
        store.write_output(connection, lease.claim.id, output)


def free_memory() -> None:
    _loaded.clear()


def _load(job_id: UUID) -> _Job:
    if (job := _loaded.get(job_id)) is None:
        free_memory()
        with db.transaction() as connection:
            spec = ResolvedSpec.model_validate(jobs.get(connection, job_id)["resolved"])
        # To the end even if this piece is withdrawn, or a helper that loads slowly would never be ready.
        job = _loaded[job_id] = _Job(spec, loading.load(spec, check=lambda: None))
    return job
