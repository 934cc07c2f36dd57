"""/v1/jobs/{id}/path, nodes, rows, clusters, edges and shared"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

import polars as pl
from fastapi import APIRouter, Depends, Path, Query, Response

from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page
from app.results import effects, positions, render, service
from app.results.fits import Fit, open_fit
from app.results.schemas import Cluster, Edge, Format, Node, PathPoint, Row, SharedEffect, Step
from netlasso.errors import Invalid

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["results"])


@dataclass
class _Delivery:
    format: Format = "json"
    limit: Limit = DEFAULT_LIMIT
    cursor: Cursor = None

    def of(self, listing: service.Listing, name: str) -> Response:
        if self.format == "json":
            return render.json_page(*listing.page(self.limit, self.cursor))
        return self.file(listing.batches(), name)

    def file(self, batches: Iterable[pl.DataFrame], name: str) -> Response:
        if self.format == "geojson":
            raise Invalid(
                "format: Only nodes, rows and predictions are points on a map. Ask for json, csv or parquet.",
                field="format",
            )
        return render.file(batches, name, self.format)

    def of_places(self, fit: Fit, listing: service.Listing, name: str) -> Response:
        """For items that have a `node`."""
        if self.format != "geojson":
            return self.of(listing, name)
        return render.file(positions.added_to(listing.batches(), positions.load(fit)), name, self.format)


Delivery = Annotated[_Delivery, Depends()]


@router.get("/path", response_model=Page[PathPoint], responses=render.FILES_TOO)
def list_steps(job_id: UUID, delivery: Delivery) -> Response:
    """Each lambda that was solved. Pass a `step` to the other calls to read that solution."""
    return delivery.of(service.path(open_fit(job_id)), "path")


@router.get("/nodes", response_model=Page[Node], responses=render.MAPS_TOO)
def list_nodes(
    job_id: UUID,
    delivery: Delivery,
    step: Step = None,
    cluster: Annotated[int | None, Query(ge=0, lt=2**31, description="Only this cluster's nodes.")] = None,
) -> Response:
    """Each node's prediction, cluster and model, by id in text order."""
    fit = open_fit(job_id, step)
    return delivery.of_places(fit, service.nodes(fit, cluster), "nodes")


@router.get("/nodes/{node:path}", response_model=Node)
def get_node(job_id: UUID, node: Annotated[str, Path(examples=["806"])], step: Step = None) -> Response:
    """One node. Percent-encode its id."""
    return render.json_value(service.node(open_fit(job_id, step), node))


@router.get("/rows", response_model=Page[Row], responses=render.MAPS_TOO)
def list_rows(job_id: UUID, delivery: Delivery, step: Step = None) -> Response:
    """A prediction for each row of the dataset, labeled or not, in its order."""
    fit = open_fit(job_id, step)
    return delivery.of_places(fit, service.rows(fit), "rows")


@router.get("/clusters", response_model=Page[Cluster], responses=render.FILES_TOO)
def list_clusters(job_id: UUID, delivery: Delivery, step: Step = None) -> Response:
    """The connected sets of nodes that share one model, largest first. `laplacian` forms none."""
    return delivery.of(service.clusters(open_fit(job_id, step)), "clusters")


@router.get("/edges", response_model=Page[Edge], responses=render.FILES_TOO)
def list_edges(job_id: UUID, delivery: Delivery, step: Step = None) -> Response:
    """The graph's edges, and whether each lies inside a cluster."""
    return delivery.of(service.edges(open_fit(job_id, step)), "edges")


@router.get("/shared", response_model=Page[SharedEffect], responses=render.FILES_TOO)
def list_shared_effects(job_id: UUID, delivery: Delivery) -> Response:
    """The effects that all nodes share, in the units of the coefficients. They are the same at every step."""
    encoding = open_fit(job_id).encoding
    if delivery.format != "json":
        return delivery.file(effects.cells(encoding), "shared")
    return render.json_value(effects.page(encoding, delivery.limit, delivery.cursor))
