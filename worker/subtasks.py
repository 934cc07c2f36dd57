"""A subtask of another worker's job: a fold's fit, or a step of its path."""

from uuid import UUID

import solver
from app import db
from app.jobs import inputs
from app.jobs import store as job_store
from app.jobs.schemas import FullSpec
from app.tasks import subtasks_store as store
from app.work.states import State
from netlasso.fitting.inputs import Inputs
from netlasso.fitting.plan import make_plan
from netlasso.fitting.subtasks import Subtasks
from worker.lease import Lease
from worker.machine import threads_per_job

# The job that was helped last, which most likely has more subtasks.
_loaded: dict[UUID, Subtasks] = {}


def help_with(lease: Lease) -> None:
    subtask = solver.Subtask(lease.claim.resolved["name"], tuple(lease.claim.resolved["arguments"]))
    job = _load(lease.claim.job_id)
    lease.check()
    output = job.work(subtask, lambda: lease.lost)
    lease.check()
    with db.transaction() as connection:
        # First, since the output can refer only to a task that is still there.
        lease.finish(connection, State.SUCCEEDED)
        store.write_output(connection, lease.claim.id, output)


def free_memory() -> None:
    _loaded.clear()


def _load(job_id: UUID) -> Subtasks:
    """To the end even if this subtask is withdrawn, or a helper that loads slowly would never be ready."""
    if (job := _loaded.get(job_id)) is None:
        free_memory()
        with db.autocommit() as connection:
            spec = FullSpec.model_validate(job_store.get(connection, job_id)["resolved"])
        graph, threads = inputs.load_graph(spec), threads_per_job()
        plan = make_plan(inputs.load_table(spec, graph), graph, spec)
        job = _loaded[job_id] = Subtasks(Inputs.of(plan, threads), threads)
    return job
