"""/v1/jobs/{id}/evaluate"""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request

from app.evaluation import service
from app.evaluation.schemas import EvaluateOptions
from app.web.files import describe_body, received_file
from netlasso.evaluation.schemas import Evaluation

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["predict"])

LABELED_TABLE = describe_body(
    "id,beds,sqft,price\n17,2,980,181000\n806,3,1420,240000\n",
    {"rows": [{"id": "17", "beds": 2, "sqft": 980, "price": 181000}]},
)


@router.post("/evaluate", openapi_extra=LABELED_TABLE)
async def evaluate(
    job_id: UUID, request: Request, options: Annotated[EvaluateOptions, Query()]
) -> Evaluation:
    """The model's errors on a labeled table, less the rows that it was trained on, and what has drifted."""
    async with received_file(request) as file:
        return await service.evaluate(job_id, file, options)
