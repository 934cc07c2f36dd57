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


class Prediction(BaseModel):
    node: NodeId | None
    prediction: Value
    probabilities: Probabilities = None
    interval: Interval
    correction: Correction = None
    smoothed: Smoothed = None
    cluster: ClusterId | None = Field(description="That of the neighbor whose model the result equals.")
    region: RegionId = None
    coefficients: Coefficients | None
    neighbors: list[Neighbor] = Field(
        description="Those that counted, given or found. A known node has none."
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
