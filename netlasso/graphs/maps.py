"""What the graphs on a pair of coordinates share."""

import math
from typing import ClassVar

import numpy as np

from netlasso.graphs.nearest import Nearest
from netlasso.tables.table import Refuse
from solver.arrays import Floats
from solver.neighbors.metrics import MetricName

_LEAST_PLACES = 10
# Between the origin and the nearest other place, in spacings of places that are spread evenly.
_CLEAR_GAP = 5.0
# At the origin, in times the nodes at the most crowded other place.
_CLEAR_CROWD = 5


class OnMap(Nearest):
    has_one_unit: ClassVar[bool] = True

    @property
    def map_metric(self) -> MetricName:
        return self.distance

    def check_places(self, places: Floats, refuse: Refuse) -> Floats:
        """Half a pair of coordinates is no place at all."""
        return np.where(np.isnan(places[:, ::-1]), np.nan, places)

    def without_placeholders(self, places: Floats) -> Floats:
        """A geocoder that fails writes 0, 0. That is a real place only if others lie around it."""
        at_origin, is_placed = (places == 0).all(axis=1), ~np.isnan(places).any(axis=1)
        if not at_origin.any():
            return places
        others, counts = np.unique(places[is_placed & ~at_origin], axis=0, return_counts=True)
        if len(others) < _LEAST_PLACES:
            return places
        spacing = math.hypot(*np.ptp(others, axis=0)) / math.sqrt(len(others))
        is_apart = np.hypot(*others.T).min() > min(_CLEAR_GAP, math.sqrt(len(others))) * spacing
        is_crowded = at_origin.sum() >= _CLEAR_CROWD * counts.max()
        return np.where(at_origin[:, None] & (is_apart or is_crowded), np.nan, places)
