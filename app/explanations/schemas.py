from typing import Literal

from pydantic import BaseModel, Field

from app.results.schemas import ClusterId, Node, Row

_ByName = dict[str, float]


class ModelColumn(BaseModel):
    """A date's figures count days since 1970, as its coefficient does."""

    column: str = Field(examples=["sqft"])
    type: Literal["number", "date", "category", "boolean", "geometry"]
    categories: list[str] = Field(description="Those that the model knows, commonest first.", examples=[[]])
    is_place: bool = Field(description="Whether the graph was built from it.")
    min: float | None = Field(description="Among the labeled rows.", examples=[600])
    max: float | None = Field(examples=[3900])
    typical: float | None = Field(description="The median.", examples=[1400])
    spread: float | None = Field(description="From the lower quartile to the upper.", examples=[800])


class ModelColumns(BaseModel):
    columns: list[ModelColumn]


class ClusterEffects(BaseModel):
    """On the scale of the linear prediction. Keyed by class or target where coefficients are."""

    cluster: ClusterId
    size: int = Field(examples=[42])
    n_labeled: int = Field(examples=[9])
    level: float | _ByName = Field(
        description="Of a row with each column's median or commonest category.", examples=[12.4]
    )
    effects: _ByName | dict[str, _ByName] | None = Field(
        description="The change per unit between the quartiles; for a category, from the commonest.",
        examples=[{"sqft": 0.0004, "type=Condo": -0.16}],
    )


class ExplainedRow(Row):
    contributions: _ByName | dict[str, _ByName] | None = Field(
        description="They add up to the linear prediction.",
        examples=[{"baseline": 13.05, "location": 0.21, "sqft": -0.18}],
    )


class ExplainedNode(BaseModel):
    node: Node
    n_rows: int = Field(examples=[1])
    rows: list[ExplainedRow] = Field(description="The first 50.")
