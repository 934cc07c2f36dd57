"""/v1/jobs/{id}/predict"""

from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from app.inference import service
from app.inference.schemas import EXAMPLE_BATCH, Predictions, PredictOptions
from app.results import render
from app.web.files import describe_body, received_file
from netlasso.scoring.batch_json import BATCH

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["predict"])


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """A schema without references, which would not resolve inside the OpenAPI document."""
    if isinstance(schema, list):
        return [_inlined(part, definitions) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {key: _inlined(part, definitions) for key, part in schema.items() if key != "$defs"}


def _describe_body() -> dict[str, Any]:
    described = describe_body("id,beds,sqft\n17,2,980\n806,3,\n", {"nodes": []})
    schema = BATCH.json_schema()
    batch = {"schema": _inlined(schema, schema["$defs"]), "example": EXAMPLE_BATCH}
    described["requestBody"]["content"]["application/json"] = batch
    return described


@router.post(
    "/predict", response_model=Predictions, responses=render.MAPS_TOO, openapi_extra=_describe_body()
)
async def predict(job_id: UUID, request: Request, options: Annotated[PredictOptions, Query()]) -> Response:
    """Score new nodes by their neighbors or places, or new rows of known nodes, in the request's order."""
    async with received_file(request, service.IN_PROCESS_BYTES) as file:
        return await service.predict(job_id, file, options)
