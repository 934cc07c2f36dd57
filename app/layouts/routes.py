"""/v1/jobs/{id}/layout"""

from uuid import UUID

from fastapi import APIRouter, Response

from app.layouts import placing, values
from app.layouts.schemas import Keys, Layout, LayoutValues, NodeField
from app.results import render
from app.results.models import open_model
from app.results.schemas import Step

router = APIRouter(prefix="/v1/jobs/{job_id}/layout", tags=["results"])


@router.get("", response_model=Layout)
def get_layout(job_id: UUID) -> Response:
    """Where to draw each node: on its coordinates, or else in a layout of the graph or of its clusters."""
    return Response(placing.as_json(open_model(job_id)), media_type="application/json")


@router.get("/values", response_model=LayoutValues)
def get_layout_values(
    job_id: UUID, field: NodeField = "prediction", key: Keys = (), step: Step = None
) -> Response:
    """One value for each of the layout's nodes. Several rows give their mean, or their commonest class."""
    return render.json_value({"values": values.read(open_model(job_id), step, field, key).to_list()})
