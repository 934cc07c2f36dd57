"""Nearest neighbors in any columns of numbers."""

import re
from typing import Literal

import numpy as np
from pydantic import Field

import solver
from netlasso.graphs.base import Drawing, GraphKind
from netlasso.graphs.nearest import Nearest
from netlasso.graphs.plane import Plane
from solver.arrays import Floats

_EAST = re.compile(r"(?:^|[\W_])(?:x|xcoord|east|easting|lon|long|lng|longitude)(?:$|[\W_])", re.IGNORECASE)
_NORTH = re.compile(r"(?:^|[\W_])(?:y|ycoord|north|northing|lat|latitude)(?:$|[\W_])", re.IGNORECASE)
_LEAST_LABELS, _MOST_LABELS, _NEIGHBORS = 10, 5000, 5
# The most error that a map may have beside scaled columns: where their names are a map's, and where not.
_IF_NAMED, _IF_NOT = 1.1, 0.95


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

    def tuned(self, places: Floats, labels: Floats, are_classes: bool) -> GraphKind:
        """Two columns are a map if they are named so, or if the nearest labels predict better that way."""
        if len(self.columns) != 2 or self.metric != "euclidean":
            return self
        x, y = self.columns
        plane = Plane(x=x, y=y, **self.model_dump(exclude_unset=True, exclude={"columns", "metric"}))
        known = np.flatnonzero(~np.isnan(plane.without_placeholders(places)).any(axis=1))
        if len(known) < _LEAST_LABELS:
            return self
        known = known[:: 1 + len(known) // _MOST_LABELS]

        def error(points: Floats) -> float:
            near = labels[known][solver.NeighborIndex(points).among_themselves(_NEIGHBORS)[0]]
            own = labels[known, None]
            return float(
                np.mean(near != own if are_classes else (near.mean(axis=1, keepdims=True) - own) ** 2)
            )

        spread = places[known].std(axis=0)
        is_named = any(_EAST.search(one) and _NORTH.search(other) for one, other in ((x, y), (y, x)))
        scaled = error(places[known] / np.where(spread > 0, spread, 1.0))
        return plane if error(places[known]) < (_IF_NAMED if is_named else _IF_NOT) * scaled else self

    def draw(self, places: Floats) -> Drawing | None:
        return Drawing("columns", places) if len(self.columns) == 2 else None
