from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

Kind = Literal["coordinates", "columns", "graph", "clusters"]
NodeField = Literal["prediction", "target", "probabilities", "coefficients", "cluster", "region", "support"]
Keys = Annotated[
    tuple[str, ...],
    Query(
        description="Where the field is an object, the member to take. "
        "Repeat it for nested ones: a class, and then a coefficient."
    ),
]


class Layout(BaseModel):
    """Parallel lists, with an entry for each node that is shown."""

    kind: Kind = Field(
        description="`coordinates` are degrees east and north, and `columns` the two that the graph was "
        "built from. `graph` puts neighbors close, and `clusters` gives each cluster a disc."
    )
    n_nodes: int = Field(description="Of the job. If `nodes` has fewer, they are a sample.", examples=[3])
    nodes: list[str] = Field(description="By id in text order.", examples=[["254", "806", "811"]])
    x: list[float | None] = Field(description="Null without a place.", examples=[[-122.31, -122.3, -122.26]])
    y: list[float | None] = Field(examples=[[47.52, 47.5, 47.51]])
    edges: list[list[int]] | None = Field(
        description="Pairs of places in `nodes`. Only a `graph` with few edges has them.", examples=[[[0, 1]]]
    )


class LayoutValues(BaseModel):
    values: list[float | str | None] = Field(
        description="For each of the layout's `nodes`.", examples=[[231500.0, 248000.0, None]]
    )
