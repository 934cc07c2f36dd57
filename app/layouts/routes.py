"""/v1/jobs/{id}/layout"""

from uuid import UUID

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Response

from app.layouts import placing, values
from app.layouts.schemas import Keys, Layout, LayoutValues, NodeField
from app.results import render
from app.results.models import open_model
from app.results.schemas import Step

router = APIRouter(prefix="/v1/jobs/{job_id}/layout", tags=["results"])

_LAYOUTS, _VALUES = CapacityLimiter(2), CapacityLimiter(2)


@router.get("", response_model=Layout)
async def get_layout(job_id: UUID) -> Response:
    """Where to draw each node: on its coordinates, or else in a layout of the graph or of its clusters."""
    layout = await to_thread.run_sync(lambda: placing.as_json(open_model(job_id)), limiter=_LAYOUTS)
    return Response(layout, media_type="application/json")


@router.get("/values", response_model=LayoutValues)
async def get_layout_values(
    job_id: UUID, field: NodeField = "prediction", key: Keys = (), step: Step = None
) -> Response:
    """One value for each of the layout's nodes. Several rows give their mean, or their commonest class."""
    listed = await to_thread.run_sync(
        lambda: render.json_values(values.read(open_model(job_id), step, field, key)), limiter=_VALUES
    )
    return Response(b'{"values":%b}' % listed, media_type="application/json")
