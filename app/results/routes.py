"""/v1/jobs/{id}/path, nodes, rows, clusters, regions, edges, shared and importance"""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Path, Query, Response

from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from app.results import render
from app.results.models import open_model
from app.results.nodes import node_item, position_of
from app.results.schemas import Cluster, Edge, Format, Importance, Node, Region, Row, SharedEffect, Step
from netlasso.contents.contents import Contents
from netlasso.explanations import importance
from netlasso.report import PathStep
from netlasso.results import effects, lists
from netlasso.results.listing import Listing

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["results"])


@dataclass
class _Delivery:
    job_id: UUID
    format: Format = "json"
    limit: Limit = DEFAULT_LIMIT
    cursor: Cursor = None

    def of(self, listing: Listing, name: str, model: Contents, step: int | None = None) -> Response:
        if self.format == "json":
            return render.json_page(listing, self.limit, self.cursor)
        name = render.name_of(self.job_id, model, name, step)
        return render.file(listing, name, self.format, model.manifest.stored_types)

    def page(self, items: list[dict[str, Any]]) -> Response:
        at, following = render.page_among(len(items), self.limit, self.cursor)
        return render.json_value({"items": items[at], "next": following})

    def named(self, model: Contents, name: str, step: int | None = None) -> Response:
        return self.of(lists.named(model, name, step), name, model, step)


Delivery = Annotated[_Delivery, Depends()]


@router.get("/path", response_model=Page[PathStep], responses=render.FILES_TOO)
def list_steps(job_id: UUID, delivery: Delivery) -> Response:
    """Each lambda that was solved. Pass a `step` to the other calls to read that solution."""
    return delivery.named(open_model(job_id), "path")


@router.get("/nodes", response_model=Page[Node], responses=render.MAPS_TOO)
def list_nodes(
    job_id: UUID,
    delivery: Delivery,
    step: Step = None,
    cluster: Annotated[int | None, Query(ge=0, lt=2**31, description="Only this cluster's nodes.")] = None,
) -> Response:
    """Each node's prediction, cluster and model, by id in text order."""
    model = open_model(job_id)
    return delivery.of(lists.named(model, "nodes", step, cluster), "nodes", model, step)


@router.get("/nodes/{node:path}", response_model=Node)
def get_node(job_id: UUID, node: Annotated[str, Path(examples=["806"])], step: Step = None) -> Response:
    """One node. Percent-encode its id."""
    model = open_model(job_id)
    return render.json_value(node_item(model, step, position_of(job_id, model, node)))


@router.get("/rows", response_model=Page[Row], responses=render.MAPS_TOO)
def list_rows(job_id: UUID, delivery: Delivery, step: Step = None) -> Response:
    """A prediction for each row of the dataset, labeled or not, in its order."""
    return delivery.named(open_model(job_id), "rows", step)


@router.get("/clusters", response_model=Page[Cluster], responses=render.FILES_TOO)
def list_clusters(job_id: UUID, delivery: Delivery, step: Step = None) -> Response:
    """The connected sets of nodes that share one model, largest first. `laplacian` forms none."""
    return delivery.named(open_model(job_id), "clusters", step)


@router.get("/regions", response_model=Page[Region], responses=render.MAPS_TOO)
def list_regions(job_id: UUID, delivery: Delivery) -> Response:
    """Each region's regression, for a job with `regions`. The formats for maps give their outlines."""
    return delivery.named(open_model(job_id), "regions")


@router.get("/edges", response_model=Page[Edge], responses=render.FILES_TOO)
def list_edges(job_id: UUID, delivery: Delivery, step: Step = None) -> Response:
    """The graph's edges, and whether each lies inside a cluster."""
    return delivery.named(open_model(job_id), "edges", step)


@router.get("/shared", response_model=Page[SharedEffect], responses=render.FILES_TOO)
def list_shared_effects(job_id: UUID, delivery: Delivery) -> Response:
    """The effects that all nodes share, in the units of the coefficients. They are the same at every step."""
    model = open_model(job_id)
    if delivery.format != "json":
        return delivery.named(model, "shared")
    return delivery.page(effects.grids(model))


@router.get("/importance", response_model=Page[Importance], responses=render.FILES_TOO)
def list_importance(job_id: UUID, delivery: Delivery, step: Step = None) -> Response:
    """The columns and `location` by their mean absolute contribution, each column with its average effect."""
    model = open_model(job_id)
    if delivery.format != "json":
        return delivery.of(importance.listing(model, step), "importance", model, step)
    return delivery.page(importance.items(model, step))
