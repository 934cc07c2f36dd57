"""/v1/jobs/{id}/columns, effects and explanation"""

from typing import Annotated
from uuid import UUID

import numpy as np
from fastapi import APIRouter, Query, Response

from app.explanations.schemas import ClusterEffects, ExplainedNode, ModelColumns
from app.paging import Cursor, Page
from app.results import render
from app.results.models import open_model
from app.results.nodes import node_item, position_of
from app.results.schemas import Step
from netlasso.explanations import cluster_effects, explainer, profiles
from netlasso.results import lists

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["results"])

_MOST_ROWS = 50


@router.get("/columns", response_model=ModelColumns)
def list_columns(job_id: UUID) -> Response:
    """The columns that a new row brings, with their categories or their range."""
    return render.json_value({"columns": profiles.described(open_model(job_id))})


@router.get("/effects", response_model=Page[ClusterEffects])
def list_cluster_effects(
    job_id: UUID, step: Step = None, limit: Annotated[int, Query(ge=1, le=100)] = 10, cursor: Cursor = None
) -> Response:
    """What a typical row gets in each cluster, and how each column changes that. Largest cluster first."""
    return render.json_page(cluster_effects.listing(open_model(job_id), step), limit, cursor)


@router.get("/explanation", response_model=ExplainedNode)
def explain_node(job_id: UUID, node: Annotated[str, Query(examples=["806"])], step: Step = None) -> Response:
    """One node, and its rows with their `contributions`."""
    model = open_model(job_id)
    position = position_of(job_id, model, node)
    own, items = np.flatnonzero(model.design().row_nodes == position), []
    if len(shown := own[:_MOST_ROWS]):
        contributions = explainer.explainer_of(model, step).field(explainer.fitted(model, step, shown))
        rows = lists.rows(model, step, shown).items(slice(0, len(shown)))
        items = rows.with_columns(contributions=contributions).to_dicts()
    return render.json_value({"node": node_item(model, step, position), "n_rows": len(own), "rows": items})
