"""Results as clients see them. They are built a column at a time, so these models only describe them."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from netlasso.results.effects import Knot

Format = Annotated[
    Literal["json", "csv", "parquet", "geojson", "gpkg", "shapefile"],
    Query(
        description="All but `json` stream the whole result. `geojson`, `gpkg` and `shapefile` are for "
        "nodes, rows, regions and predictions, where the job has polygons or coordinates."
    ),
]
Step = Annotated[
    int | None, Query(ge=0, description="A step of the job's path. By default the job's `result.step`.")
]
NodeId = Annotated[str, Field(examples=["806"])]
ClusterId = Annotated[int, Field(description="From 0, by falling size.", examples=[3])]
RegionId = Annotated[
    int | None, Field(description="From 0. Only a job with `regions` has this field.", examples=[2])
]
Value = Annotated[
    float | str | dict[str, float] | None,
    Field(
        description="In the target's units; keyed by column for a list of targets. A class is text.",
        examples=[231500.0, "spam"],
    ),
]
Probabilities = Annotated[
    dict[str, float] | None,
    Field(
        description="Of each class. Only `logistic` has this field.", examples=[{"ham": 0.08, "spam": 0.92}]
    ),
]
_Ends = Annotated[list[float], Field(min_length=2, max_length=2)]
Interval = Annotated[
    _Ends | dict[str, _Ends] | None,
    Field(
        description="`[lower, upper]`, meant to hold 90% of new labels. "
        "Only a regression that held out labels has one.",
        examples=[[198000.0, 274500.0]],
    ),
]
Warnings = Annotated[
    list[Literal["outside_range", "far_from_data", "unseen_category", "moved_node", "no_neighbors"]],
    Field(description="Where the row leaves what the data covers. In CSV, joined by `;`.", examples=[[]]),
]
Term = float | dict[str, float] | None
Correction = Annotated[
    Term,
    Field(
        description="What trees add to the linear prediction. Only a tuned or boosted job has this field.",
        examples=[0.04],
    ),
]
Smoothed = Annotated[
    Term, Field(description="What the smoothed columns add to it, if there are any.", examples=[-0.1])
]
Grid = list[float] | list[list[float]]
Coefficients = Annotated[
    dict[str, float] | dict[str, dict[str, float]],
    Field(
        description="Each feature's and the `intercept`, or each target's for a list of targets. "
        "With more than two classes, such an object for each.",
        examples=[{"beds": 4100.0, "sqft": 112.5, "intercept": 50450.0}],
    ),
]
RangeEnd = Annotated[
    float | None, Field(description="An end of the range of equally optimal values, where that is computed.")
]


class Node(BaseModel):
    node: NodeId
    prediction: Value
    probabilities: Probabilities = None
    interval: Interval = None
    cluster: ClusterId | None
    support: Literal["labeled", "inferred", "unreachable"]
    low: RangeEnd
    high: RangeEnd
    region: RegionId = None
    coefficients: Coefficients | None
    warnings: Warnings


class Row(BaseModel):
    row: int = Field(description="The row's place in the dataset, from 0.", examples=[0])
    node: NodeId
    target: Value
    prediction: Value
    probabilities: Probabilities = None
    interval: Interval = None
    correction: Correction = None
    smoothed: Smoothed = None
    region: RegionId = None
    warnings: Warnings


class Cluster(BaseModel):
    cluster: ClusterId
    size: int = Field(examples=[42])
    n_labeled: int = Field(description="Its nodes that have a label.", examples=[9])
    coefficients: Coefficients


class Region(BaseModel):
    """A connected set of nodes, with a regression of its own and no penalty."""

    region: int = Field(description="From 0, by falling size; on a time graph, by `start`.", examples=[2])
    size: int = Field(examples=[42])
    n_labeled: int = Field(description="Its nodes that have a label.", examples=[40])
    coefficients: Coefficients
    standard_errors: dict[str, float | None] | dict[str, dict[str, float | None]] = Field(
        description="They take the regions as given. Null where the region's rows leave a coefficient open.",
        examples=[{"beds": 900.0, "sqft": 4.5, "intercept": 7300.0}],
    )
    score: float | None = Field(description="The mean error of its held-out labels.", examples=[0.04])
    start: str | float | None = Field(None, description="Its first time. Only a time graph has this field.")
    end: str | float | None = Field(None, description="Its last time.")


class SharedEffect(BaseModel):
    """A curve over one column, or a grid over two. A row's linear prediction adds up all effects."""

    effect: int = Field(examples=[0])
    columns: list[str] = Field(examples=[["sqft"]])
    types: list[Literal["number", "date", "category", "boolean"]] = Field(examples=[["number"]])
    knots: list[list[Knot]] = Field(
        description="For each column. The last, null, stands for an empty cell or any other category.",
        examples=[[[600, 1400, 3900, None]]],
    )
    values: Grid | dict[str, Grid] = Field(
        description="At each knot or pair of knots; linear between them. Beyond, a trend may go on. "
        "Keyed by class or target where coefficients are.",
        examples=[[-0.42, 0.0, 0.61, 0.03]],
    )


class Importance(BaseModel):
    column: str = Field(description="Its key in `contributions`.", examples=["sqft"])
    importance: float | None = Field(
        description="Its mean absolute contribution. Null for a column that is only smoothed.",
        examples=[0.17],
    )
    type: Literal["number", "date", "category", "boolean", "location"]
    knots: list[Knot] | None = Field(
        description="The last, null, stands for an empty cell.", examples=[[600, 1400, 3900, None]]
    )
    values: list[float | None] | dict[str, list[float | None]] | None = Field(
        description="Its whole average effect at each knot. Keyed by class or target where coefficients are.",
        examples=[[-0.42, 0.0, 0.61, 0.03]],
    )


class Edge(BaseModel):
    source: NodeId
    target: str = Field(examples=["811"])
    weight: float = Field(description="As uploaded or built.", examples=[2.0])
    fused: bool = Field(description="Whether both ends are in one cluster.", examples=[True])
