"""Nearest neighbors in any columns of numbers."""

from typing import Literal

from pydantic import Field

from netlasso.graphs.base import Drawing
from netlasso.graphs.nearest import Nearest
from solver.arrays import Floats


class Space(Nearest):
    """Join each node to those with the most similar values."""

    columns: list[str] = Field(min_length=1, description="Columns of numbers.")
    metric: Literal["euclidean", "cosine"] = "euclidean"

    @property
    def place_columns(self) -> list[str]:
        return self.columns

    @property
    def default_target(self) -> list[str]:
        return self.columns

    @property
    def distance(self) -> Literal["euclidean", "cosine"]:
        return self.metric

    def draw(self, places: Floats) -> Drawing | None:
        return Drawing("columns", places) if len(self.columns) == 2 else None
