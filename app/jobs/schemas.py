"""The spec of a job: a model's, and the uploads to fit it on."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import BeforeValidator, ConfigDict, Field

from app.jobs.status import JobStatus
from netlasso.graphs.kinds import RECIPE_FORMS, Described, as_recipe, uploaded_parts
from netlasso.spec import DEFAULT_RIDGE, Spec, or_else
from netlasso.tables.combined import MAX_TABLES

GraphSource = Annotated[
    UUID | Described,
    or_else(
        f"Give the id that POST /v1/graphs returned, or the columns to build a graph from: {RECIPE_FORMS}"
    ),
    BeforeValidator(as_recipe),
]
Datasets = Annotated[
    UUID | Annotated[list[UUID], Field(min_length=1, max_length=MAX_TABLES)],
    or_else(f"Give the id that POST /v1/datasets returned, or a list of up to {MAX_TABLES:,}"),
]

EXAMPLE_SPEC: dict[str, Any] = {
    "dataset": "0b8f6a52-6f0d-4a55-9d0a-3c1c6f1f7a10",
    "graph": "7d1e0c9b-2a44-4c0e-8a7b-5e9f3b2d6c81",
    "node": "id",
    "target": "price",
    "features": ["beds", "sqft"],
    "lambda": 0.1,
}
_UPLOADS = {field: EXAMPLE_SPEC[field] for field in ("dataset", "graph")}
SPEC_EXAMPLES = {
    "From a table, with no tuning": {
        "dataset": EXAMPLE_SPEC["dataset"],
        "graph": {"latitude": "lat", "longitude": "long"},
        "target": "price",
        "transform": "log",
        "features": ["beds", "sqft"],
    },
    "The same with new rows": {
        "refit": "c3a1f0de-91b7-4d2c-b6a4-0f5e8d7c2b19",
        "dataset": [EXAMPLE_SPEC["dataset"], "5a0c2f7e-1d3b-4e8a-9c6f-2b7d4e9a1c35"],
    },
    "A regression per node": EXAMPLE_SPEC,
    "Neighbors on the map": EXAMPLE_SPEC | {"graph": {"latitude": "lat", "longitude": "long", "k": 10}},
    "The whole path": EXAMPLE_SPEC | {"lambda": "path"},
    "Classes from a few labels": _UPLOADS
    | {"target": "topic", "loss": "logistic", "lambda": [0.03, 0.1, 0.3]},
    "An SVM per node, non-convex": _UPLOADS
    | {
        "target": "spam",
        "features": ["links"],
        "loss": "hinge",
        "penalty": "log",
        "epsilon": 0.01,
        "lambda": 1,
    },
    "An upper quantile": _UPLOADS | {"target": "price", "loss": "quantile", "quantile": 0.9, "lambda": 1},
    "Convex clustering": {"dataset": _UPLOADS["dataset"], "graph": {"columns": ["x", "y"]}, "n_clusters": 3},
}


class JobSpec(Spec):
    """What to fit."""

    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra={"examples": [EXAMPLE_SPEC]})

    dataset: Datasets | None = Field(None, description="An upload, or several to read as one table.")
    graph: GraphSource | None = Field(
        None, description="An uploaded graph, how to build one from the dataset, or a list of layers."
    )
    refit: UUID | None = Field(
        None,
        description="A finished job whose spec and tuned values this one takes; other fields override them. "
        "Without it, `dataset` and `graph` are required.",
    )
    warm_start: UUID | None = Field(
        None,
        description="A job on the same graph, whose solution to start from. It changes only the speed, "
        "and serves a single or automatic lambda under a convex penalty.",
    )


class FullSpec(JobSpec):
    """With all that a refit inherits."""

    dataset: Datasets
    graph: GraphSource

    @property
    def dataset_ids(self) -> list[UUID]:
        return [self.dataset] if isinstance(self.dataset, UUID) else self.dataset

    @property
    def part_ids(self) -> list[UUID]:
        """Of the uploads within its graph."""
        return (
            []
            if isinstance(self.graph, UUID)
            else [part.id for part in uploaded_parts(self.graph) if part.id]
        )


_EXAMPLE_JOB: dict[str, Any] = {
    "id": "c3a1f0de-91b7-4d2c-b6a4-0f5e8d7c2b19",
    "state": "running",
    "spec": EXAMPLE_SPEC,
    "resolved": JobSpec.model_validate(
        EXAMPLE_SPEC
        | {"loss": "squared", "id_match": "exact", "ridge": DEFAULT_RIDGE}
        | {"shared": [], "interactions": True, "slope_scale": 1, "penalty": "l2", "join_pieces": False}
    ).model_dump(mode="json", by_alias=True),
    "progress": {"fraction": 0.6, "phase": "solving", "gap": 0.0003},
    "result": None,
    "error": None,
    "created_at": "2027-01-02T09:30:00.120Z",
    "started_at": "2027-01-02T09:30:00.135Z",
    "finished_at": None,
}


class Job(JobStatus):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE_JOB]})
