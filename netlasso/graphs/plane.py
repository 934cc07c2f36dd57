"""Nearest neighbors on a map, whose axes have one unit."""

from typing import Literal

from pydantic import Field

from netlasso.graphs.base import Drawing
from netlasso.graphs.maps import OnMap
from solver.arrays import Floats


class Plane(OnMap):
    """Join each node to its nearest in projected coordinates."""

    x: str = Field(description="A column of distances east.")
    y: str = Field(description="A column of distances north, in the same unit.")

    @property
    def place_columns(self) -> list[str]:
        return [self.x, self.y]

    @property
    def distance(self) -> Literal["euclidean"]:
        return "euclidean"

    def draw(self, places: Floats) -> Drawing:
        return Drawing("columns", places)
