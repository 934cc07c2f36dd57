from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

Kind = Literal["polygons", "coordinates", "columns", "time", "graph", "clusters"]
NodeField = Literal["prediction", "target", "probabilities", "coefficients", "cluster", "region", "support"]
Keys = Annotated[
    tuple[str, ...],
    Query(
        description="Where the field is an object, the member to take. "
        "Repeat it for nested ones: a class, and then a coefficient."
    ),
]


Rings = Annotated[
    list[list[float]], Field(description="Each ring is x, y, x, y and so on. Holes are rings too.")
]


class Timeline(BaseModel):
    column: str | None = Field(description="Of the time. Null for an uploaded chain.", examples=["day"])
    is_date: bool = Field(description="If so, `times` count days since 1970.")
    times: list[float | None] = Field(
        description="On an uploaded chain, the ids if they are numbers or dates in its order, else the hops."
    )
    series: list[str] | None = Field(description="Each node's, if there are several.")


class Polygons(BaseModel):
    shapes: list[Rings] = Field(description="The distinct ones, simplified.")
    of_nodes: list[int] = Field(description="Each node's place among them, or -1.")


class Layout(BaseModel):
    """Parallel lists, with an entry for each node that is shown."""

    kind: Kind = Field(
        description="`polygons` has a point inside each node's polygon. "
        "`coordinates` are degrees east and north, and `columns` the two that the graph was "
        "built from. `time` has a row for each series. "
        "`graph` puts neighbors close, and `clusters` gives each cluster a disc."
    )
    n_nodes: int = Field(description="Of the job. If `nodes` has fewer, they are a sample.", examples=[3])
    nodes: list[str] = Field(description="By id in text order.", examples=[["254", "806", "811"]])
    x: list[float | None] = Field(description="Null without a place.", examples=[[-122.31, -122.3, -122.26]])
    y: list[float | None] = Field(examples=[[47.52, 47.5, 47.51]])
    edges: list[list[int]] | None = Field(
        description="Pairs of places in `nodes`. Only a `graph` with few edges has them.", examples=[[[0, 1]]]
    )
    is_in_degrees: bool = Field(description="Whether `x` and `y` are longitude and latitude.")
    polygons: Polygons | None = Field(description="Up to 50,000 distinct ones.")
    outlines: list[Rings] | None = Field(description="Of each region, where the nodes lie on a map.")
    timeline: Timeline | None = Field(description="For a graph through time, or an uploaded chain.")


class LayoutValues(BaseModel):
    values: list[float | str | None] = Field(
        description="For each of the layout's `nodes`.", examples=[[231500.0, 248000.0, None]]
    )
