"""The options and the answer of `predict`."""

from pydantic import BaseModel, Field

from app.results.schemas import (
    ClusterId,
    Coefficients,
    Correction,
    Format,
    Interval,
    NodeId,
    Probabilities,
    RegionId,
    Smoothed,
    Step,
    Value,
    Warnings,
)
from netlasso.scoring.batch_json import Batch, Neighbor
from netlasso.tables.schemas import ReadOptions


class PredictOptions(ReadOptions):
    format: Format = "json"
    step: Step = None
    explain: bool = Field(
        False, description="Adds `contributions`, and each neighbor's `distance` and `target`."
    )


class Comparable(Neighbor, total=False):
    """With `explain`, also its distance, in kilometers or the map's units, and its label."""

    distance: float | None
    target: Value


class Prediction(BaseModel):
    node: NodeId | None
    prediction: Value
    probabilities: Probabilities = None
    interval: Interval
    correction: Correction = None
    smoothed: Smoothed = None
    contributions: dict[str, float] | dict[str, dict[str, float]] | None = Field(
        None,
        description="With `explain`. They add up to the linear prediction. "
        "With a list of targets or more than two classes, such an object for each.",
        examples=[{"baseline": 13.05, "location": 0.21, "beds": -0.01, "sqft": -0.18}],
    )
    cluster: ClusterId | None = Field(description="That of the neighbor whose model the result equals.")
    region: RegionId = None
    coefficients: Coefficients | None
    neighbors: list[Comparable] = Field(
        description="Those that counted, given or found. A known node has none, unless it is explained."
    )
    warnings: Warnings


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
