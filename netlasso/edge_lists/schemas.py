"""How to read an edge list, and what was found in it."""

from typing import Literal

from pydantic import BaseModel, Field

from netlasso.tables.schemas import Reading, ReadOptions

Merge = Literal["max", "sum", "mean"]
WeightIs = Literal["similarity", "distance"]


class EdgeOptions(ReadOptions):
    source: str | None = Field(None, description="The column of one end of each edge.")
    target: str | None = Field(None, description="The column of the other end.")
    weight: str | None = Field(None, description="The column of weights. Empty gives every edge weight 1.")
    weight_is: WeightIs | None = Field(
        None, description="Whether a larger number means more alike, or farther apart."
    )
    node: str | None = Field(None, description="The attribute of GraphML or JSON nodes to take as their ids.")
    duplicates: Merge = Field("max", description="How the weights of a repeated or reversed pair combine.")


class EdgeColumns(BaseModel):
    source: str = Field(examples=["source"])
    target: str = Field(examples=["target"])
    weight: str | None = Field(description="Null if every edge has weight 1.", examples=["weight"])
    ignored: list[str] = Field(examples=[[]])


class GraphReport(BaseModel):
    """`rows` is `n_edges` plus the four counts of rows that were dropped or merged."""

    rows: int = Field(examples=[4])
    self_loops: int = Field(description="Dropped; their nodes are kept.", examples=[1])
    zero_weights: int = Field(description="Dropped; their nodes are kept.", examples=[0])
    repeated: int = Field(description="Rows that repeat another in the same direction.", examples=[0])
    reversed: int = Field(description="Pairs that were given in both directions.", examples=[1])
    duplicates: Merge = Field(description="How the weights of those rows were combined.")
    distance_scale: float | None = Field(
        None, description="Under `weight_is=distance`, the distance that has weight 0.5.", examples=[None]
    )
    n_components: int = Field(examples=[1])
    component_sizes: list[int] = Field(description="Of the 100 largest components.", examples=[[3]])
    isolated_nodes: int = Field(examples=[0])
    columns: EdgeColumns
    read: Reading
    warnings: list[str] = Field(examples=[[]])
