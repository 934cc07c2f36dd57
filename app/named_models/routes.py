"""/v1/models"""

from http import HTTPStatus
from typing import Annotated, Any
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from app.evaluation import routes as evaluation_routes
from app.evaluation import service as evaluation
from app.evaluation.schemas import EvaluateOptions
from app.inference import routes as inference_routes
from app.inference import service as inference
from app.inference.schemas import Predictions, PredictOptions
from app.named_models import service, serving, store
from app.named_models.schemas import Change, ModelStatus, Name, Promotion, Rollback
from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from app.results import render
from app.web import problems
from app.web.files import received_file
from app.web.spec_route import SpecRoute
from netlasso.evaluation.schemas import Evaluation

router = APIRouter(prefix="/v1/models", tags=["models"], route_class=SpecRoute)

_SIGNED = {serving.JOB_HEADER: {"description": "The job that answered.", "schema": {"type": "string"}}}


class _Served(BaseModel):
    job: UUID = Field(description="The job that answered.")


class ServedPredictions(Predictions, _Served):
    pass


class ServedEvaluation(Evaluation, _Served):
    pass


def _body_of(of_jobs: APIRouter) -> dict[str, Any] | None:
    """As the job's route describes it."""
    return next((route.openapi_extra for route in of_jobs.routes if isinstance(route, APIRoute)), None)


@router.get("")
def list_models(limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> Page[ModelStatus]:
    """List named models, in the order of their names."""
    return service.find(limit, cursor)


@router.put("/{name}")
def promote_job(name: Name, promotion: Promotion) -> ModelStatus:
    """Point a name, new or not, at a finished job. The model is loaded before it serves."""
    return service.promote(name, promotion.job)


@router.get("/{name}")
def get_model(name: Name) -> ModelStatus:
    """Read where a name points, and its last changes."""
    return service.get(name)


@router.get("/{name}/history")
def list_changes(name: Name, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> Page[Change]:
    """List all changes of a name, newest first."""
    return service.history(name, limit, cursor)


@router.post("/{name}/rollback")
def roll_back(name: Name, rollback: Rollback | None = None) -> ModelStatus:
    """Point a name at the job before. Each call goes further back, and passes over deleted jobs."""
    return service.roll_back(name, rollback.from_ if rollback else None)


@router.delete("/{name}", status_code=HTTPStatus.NO_CONTENT)
def delete_model(name: Name) -> None:
    """Delete a name and its history. Its jobs stay."""
    service.delete(name)


@router.post(
    "/{name}/predict",
    response_model=ServedPredictions,
    responses={200: render.MAPS_TOO[200] | {"headers": _SIGNED}},
    openapi_extra=_body_of(inference_routes.router),
)
async def predict_by_name(
    name: Name, request: Request, options: Annotated[PredictOptions, Query()]
) -> Response:
    """Score rows with the job that the name points at."""
    async with received_file(request, inference.IN_PROCESS_BYTES) as file:
        return await serving.answer(name, file, lambda job_id: inference.predict(job_id, file, options))


@router.post(
    "/{name}/evaluate",
    response_model=ServedEvaluation,
    responses={200: {"headers": _SIGNED}},
    openapi_extra=evaluation_routes.LABELED_TABLE,
)
async def evaluate_by_name(
    name: Name, request: Request, options: Annotated[EvaluateOptions, Query()]
) -> Response:
    """Check the job that the name points at against a labeled table."""
    async with received_file(request, inference.IN_PROCESS_BYTES) as file:

        async def respond(job_id: UUID) -> Response:
            return render.json_value(await evaluation.evaluate(job_id, file, options))

        return await serving.answer(name, file, respond)


def install(app: FastAPI) -> None:
    """Jobs know nothing of names. Postgres stops the deletion of a served one, and this says why."""
    app.include_router(router)

    @app.exception_handler(sa.exc.IntegrityError)
    async def still_served(request: Request, error: sa.exc.IntegrityError) -> Response:
        if not store.is_held_job(error):
            raise error
        job_id = UUID(request.path_params["job_id"])
        return problems.respond(await run_in_threadpool(service.refusal_to_delete, job_id))
