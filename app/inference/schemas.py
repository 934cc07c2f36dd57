"""The body and the answer of `predict`. The body is typed dicts, which parse faster than models."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from app.results.schemas import ClusterId, Coefficients, Format, Interval, NodeId, Probabilities, Step, Value
from netlasso.tables.schemas import ReadOptions

Method = Literal["weber", "mean"]

_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class PredictOptions(ReadOptions):
    format: Format = "json"
    step: Step = None


@with_config(_CONFIG)
class Neighbor(TypedDict):
    node: NodeId
    weight: NotRequired[Annotated[float, Field(ge=0, le=1e100, allow_inf_nan=False, examples=[2.0])]]


@with_config(_CONFIG)
class NewNode(TypedDict, total=False):
    node: str | None
    neighbors: list[Neighbor] | None
    values: dict[str, Any] | None


@with_config(_CONFIG)
class Batch(TypedDict):
    nodes: list[NewNode]
    method: NotRequired[
        Annotated[Method, Field(description="`weber` minimizes the job's penalty; `mean` averages.")]
    ]


class Prediction(BaseModel):
    node: NodeId | None
    prediction: Value
    probabilities: Probabilities = None
    interval: Interval
    cluster: ClusterId | None = Field(description="That of the neighbor whose model the result equals.")
    coefficients: Coefficients | None
    neighbors: list[Neighbor] = Field(
        description="Those that counted, given or found. A known node has none."
    )


class Predictions(BaseModel):
    predictions: list[Prediction]


EXAMPLE_BATCH: Batch = {
    "nodes": [
        {"neighbors": [{"node": "806", "weight": 2.0}, {"node": "254"}], "values": {"beds": 3, "sqft": 1500}},
        {"values": {"lat": 47.5, "long": -122.3, "beds": 3, "sqft": 1210}},
        {"node": "17", "values": {"beds": 2, "sqft": None}},
    ],
    "method": "weber",
}
