"""/v1/jobs/{id}/diagnostics"""

from functools import partial
from http import HTTPStatus
from uuid import UUID

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from app.diagnostics import service
from app.diagnostics.schemas import Diagnostics
from app.paging import Page
from app.results import render
from app.results.models import open_model
from app.results.routes import Delivery
from app.results.schemas import Step
from app.web.prefer import Prefer, seconds_to_wait
from app.web.spec_route import SpecRoute
from app.work.endings import endings
from netlasso.diagnostics.schemas import ClusterVerdict, DiagnosticsSpec

router = APIRouter(prefix="/v1/jobs/{job_id}/diagnostics", tags=["diagnostics"], route_class=SpecRoute)

# Checking one reads a whole column.
_PARTITIONS = CapacityLimiter(2)


@router.post("", status_code=HTTPStatus.ACCEPTED)
async def submit_diagnostics(
    job_id: UUID,
    response: Response,
    spec: DiagnosticsSpec | None = None,
    step: Step = None,
    prefer: Prefer = None,
) -> Diagnostics:
    """Test whether the labels resolve the clusters, and rank the nodes to label next.

    They replace the job's earlier diagnostics, unless those have the same spec and have not failed.
    """
    spec = spec or DiagnosticsSpec()
    limiter = None if spec.partition is None else _PARTITIONS
    diagnostics = await to_thread.run_sync(service.submit, job_id, step, spec, limiter=limiter)
    response.headers["Location"] = router.prefix.format(job_id=job_id)
    if seconds := seconds_to_wait(prefer):
        read = partial(run_in_threadpool, service.get_unless_replaced, job_id, diagnostics.id)
        return await endings.wait_for(job_id, read, seconds)
    return diagnostics


@router.get("")
async def get_diagnostics(job_id: UUID, prefer: Prefer = None) -> Diagnostics:
    """Read the state and the findings of the job's latest diagnostics."""
    return await endings.wait_for(
        job_id, partial(run_in_threadpool, service.get, job_id), seconds_to_wait(prefer)
    )


@router.get("/clusters", response_model=Page[ClusterVerdict], responses=render.FILES_TOO)
def list_cluster_verdicts(job_id: UUID, delivery: Delivery) -> Response:
    """Whether its labels hold each cluster in place, weakest first."""
    return delivery.of(service.clusters(job_id), "diagnostics", open_model(job_id))
