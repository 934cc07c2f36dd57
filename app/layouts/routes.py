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
    placed = placing.load(open_model(job_id))
    nodes, x, y = (column.to_list() for column in placed.points)
    edges = None if placed.edges is None else placed.edges.tolist()
    return render.json_value(
        {"kind": placed.kind, "n_nodes": placed.n_nodes, "nodes": nodes, "x": x, "y": y, "edges": edges}
    )


@router.get("/values", response_model=LayoutValues)
def get_layout_values(
    job_id: UUID, field: NodeField = "prediction", key: Keys = (), step: Step = None
) -> Response:
    """One value for each of the layout's nodes. Several rows give their mean, or their commonest class."""
    return render.json_value({"values": values.read(open_model(job_id), step, field, key).to_list()})
