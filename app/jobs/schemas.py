"""The spec of a job."""

from collections.abc import Collection
from typing import Annotated, Any, Literal
from uuid import UUID

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, GetPydanticSchema
from pydantic_core import core_schema

import solver
from app.jobs.status import JobStatus
from app.places.schemas import Recipe, as_recipe
from netlasso.design.columns import MAX_MAGNITUDE
from netlasso.design.encoding import LabelKind, Transform
from netlasso.design.node_ids import IdMatch
from solver.arrays import Floats

AUTO = "auto"
DEFAULT_RIDGE = 0.01

_LABEL_KINDS: dict[str, LabelKind] = {"hinge": "class", "logistic": "class", "poisson": "count"}


def _one_of(names: Collection[str]) -> GetPydanticSchema:
    return GetPydanticSchema(lambda source, handler: core_schema.literal_schema(list(names)))


def _or_else(message: str) -> GetPydanticSchema:
    """One message for a union, in place of one for each of its members."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.custom_error_schema(
            handler(source), "invalid_choice", custom_error_message=message
        )
    )


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("Remove the NUL character")
    return text


def _in_order(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = ends
    if low is None and high is None:
        raise ValueError("Give at least one end, or leave it out")
    if low is not None and high is not None and low > high:
        raise ValueError("Give the lower end first")
    return ends


Label = Annotated[str, Field(min_length=1, max_length=255), AfterValidator(_storable)]
Flag = Annotated[bool, Field(strict=True)]
NonNegative = Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, strict=True, allow_inf_nan=False)]
Lambda = Annotated[
    NonNegative | Annotated[list[NonNegative], Field(min_length=1)] | Literal["path", "auto"],
    _or_else('Give a number, 0 or more; a list of one or more such numbers; "path"; or "auto"'),
]
_End = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE, strict=True)] | None
Bounds = Annotated[
    tuple[_End, _End], _or_else("Give [low, high], with null for an open end"), AfterValidator(_in_order)
]
Target = Annotated[
    str | Annotated[list[str], Field(min_length=1)], _or_else("Give a column's name, or a list of names")
]
# The proof of the gap squares the weight times a target, which must not overflow.
LossWeight = Annotated[
    Annotated[float, Field(ge=1e-50, le=1e50, strict=True)] | Literal["mean"],
    _or_else('Give a number from 1e-50 to 1e50, or "mean"'),
]
GraphSource = Annotated[
    UUID | Recipe,
    _or_else(
        "Give the id that POST /v1/graphs returned, or the columns to build a graph from: "
        '{"latitude": ..., "longitude": ...} or {"columns": [...]}'
    ),
    BeforeValidator(as_recipe),
]
DatasetId = Annotated[UUID, _or_else("Give the id that POST /v1/datasets returned")]
Loss = Annotated[str, _one_of(solver.LOSSES)]
Penalty = Annotated[str, _one_of([*solver.PENALTIES, AUTO])]
Method = Annotated[str, _one_of(solver.METHODS)]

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


class JobSpec(BaseModel):
    """What to fit."""

    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra={"examples": [EXAMPLE_SPEC]})

    dataset: DatasetId
    graph: GraphSource = Field(description="An uploaded graph, or how to build one from the dataset.")
    node: str | None = Field(
        None,
        description="The column of node ids. By default the one named `node` or `id`, "
        "else the one whose values are the graph's ids. A built graph without one, or with null, "
        "has a node for each row, numbered from 0.",
    )
    target: Target | None = Field(
        None,
        description="The column of labels, or a list of them. "
        "By default a graph's `columns`, else the only other column.",
    )
    transform: Transform = Field("none", description="`log` fits the target's logarithm.")
    features: list[str] = Field(
        [], description="Columns with a coefficient per node. A column of categories has one for each."
    )
    categorical: list[str] = Field([], description="Columns of numbers or dates to read as categories.")
    shared: list[str] | None = Field(
        None,
        description="Columns with one effect, possibly curved, for all nodes. "
        "By default chosen among `features` under an automatic lambda, else none.",
    )
    interactions: Flag | None = Field(
        None, description="Whether pairs of shared columns may have an effect. By default tuned, else true."
    )
    slope_scale: Annotated[NonNegative, Field(le=1e6)] | None = Field(
        None,
        description="Multiplies the encoded features: how freely slopes vary between nodes, compared with "
        "intercepts. At 0 every slope is 0. By default tuned under `standardize`, else 1.",
    )
    loss: Loss | None = Field(
        None, description="By default `logistic` for text and booleans, and `squared` for numbers."
    )
    quantile: Annotated[Positive, Field(lt=1)] | None = Field(
        None, description="Of the loss `quantile`. By default 0.5."
    )
    huber_delta: Positive | None = Field(None, description="The residual at which `huber` turns linear.")
    penalty: Penalty = Field("l2", description="`auto` chooses `l2` or `laplacian` along with lambda.")
    epsilon: Positive | None = Field(None, description="Of the penalty `log`: `log(1 + |d| / epsilon)`.")
    lambda_: Lambda | None = Field(
        None,
        alias="lambda",
        description="The weight of the penalty on edges; a larger one fuses more nodes. "
        "A list is solved in its order, and `path` runs from 0 to consensus. "
        "`auto`, the default, is chosen on held-out labels.",
    )
    n_clusters: Annotated[int, Field(ge=1, lt=2**31, strict=True)] | None = Field(
        None, description="In place of `lambda`: find the solution with the nearest count of clusters."
    )
    ridge: NonNegative | None = Field(
        None, description="The weight of each labeled node's squared slopes. By default tuned, else 0.01."
    )
    l1: NonNegative = Field(0.0, description="The weight of each labeled node's absolute slopes.")
    group: NonNegative = Field(0.0, description="The weight of the norm of each labeled node's parameters.")
    bounds: Bounds | None = Field(
        None,
        description="`[low, high]` for every parameter as it is fitted, after `standardize` and `transform`. "
        "Null is an open end.",
    )
    loss_weight: LossWeight = Field(1.0, description="`mean` is one over the number of labeled rows.")
    sqrt_weights: Flag = Field(False, description="Use the square root of each edge's weight.")
    standardize: Flag = Field(True, description="Scale the features, and the columns of a Euclidean graph.")
    method: Method = "auto"
    tolerance: Positive = Field(1e-6, lt=1, description="The relative duality gap at which to stop.")
    time_limit: Positive = Field(
        3600.0, description="Seconds of tuning and solving, all told, before the job ends `unconverged`."
    )
    seed: int = Field(0, ge=0, lt=2**32, strict=True, description="Picks the labels that are held out.")
    name: Label | None = Field(None, description="A label to filter jobs by.")
    warm_start: UUID | None = Field(
        None,
        description="A job on the same graph, whose solution to start from. It changes only the speed, "
        "and serves a single or automatic lambda under a convex penalty.",
    )
    id_match: IdMatch | None = Field(
        None,
        description="`loose` ignores case, leading zeros and a trailing `.0` in node ids. "
        "Required where the two would match different nodes.",
    )

    @property
    def recipe(self) -> Recipe | None:
        """How to build the graph, unless it is an upload."""
        return None if isinstance(self.graph, UUID) else self.graph

    @property
    def chooses_lambda(self) -> bool:
        return self.n_clusters is None and self.lambda_ in (None, AUTO)

    @property
    def shared_columns(self) -> list[str]:
        """Those that have a shared effect, or may get one."""
        if self.shared is not None:
            return self.shared
        return self.features if self.chooses_lambda else []

    @property
    def fits_logarithms(self) -> bool:
        return self.transform == "log" or self.loss == "poisson"

    @property
    def fuses(self) -> bool:
        """Whether the penalty forms clusters."""
        return solver.PENALTIES[self.penalty].fuses


class ResolvedSpec(JobSpec):
    """A spec with nothing left open but what is yet to be tuned. Without a `node`, each row is one."""

    target: Target
    loss: Loss
    id_match: IdMatch

    @property
    def label_kind(self) -> LabelKind:
        return _LABEL_KINDS.get(self.loss, "quantity")

    def edge_weights(self, weights: Floats) -> Floats:
        """Weights as the objective takes them."""
        return np.sqrt(weights) if self.sqrt_weights else weights


_EXAMPLE_JOB: dict[str, Any] = {
    "id": "c3a1f0de-91b7-4d2c-b6a4-0f5e8d7c2b19",
    "state": "running",
    "spec": EXAMPLE_SPEC,
    "resolved": ResolvedSpec.model_validate(
        EXAMPLE_SPEC
        | {"loss": "squared", "id_match": "exact", "ridge": DEFAULT_RIDGE}
        | {"shared": [], "interactions": True, "slope_scale": 1}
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
