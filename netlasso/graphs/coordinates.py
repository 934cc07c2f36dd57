"""Nearest neighbors on the globe."""

from typing import Literal

import numpy as np
from pydantic import Field

from netlasso.graphs.base import Drawing
from netlasso.graphs.maps import OnMap
from netlasso.tables.table import Refuse
from solver.arrays import Floats

# Longitudes are counted either from -180 or from 0.
_LEAST_DEGREES, _MOST_DEGREES = np.array([-90.0, -180.0]), np.array([90.0, 360.0])


class Coordinates(OnMap):
    """Join each node to its nearest on the globe."""

    latitude: str = Field(description="A column of degrees north.")
    longitude: str = Field(description="A column of degrees east.")

    @property
    def place_columns(self) -> list[str]:
        return [self.latitude, self.longitude]

    @property
    def is_on_globe(self) -> bool:
        return True

    @property
    def distance(self) -> Literal["great_circle"]:
        return "great_circle"

    def check_places(self, places: Floats, refuse: Refuse) -> Floats:
        if (outside := (places < _LEAST_DEGREES) | (places > _MOST_DEGREES)).any():
            row, axis = divmod(int(outside.argmax()), 2)
            raise refuse(self.place_columns[axis], row, self._why_off_the_globe(places[row], axis))
        return super().check_places(places, refuse)

    def draw(self, places: Floats) -> Drawing:
        latitude, longitude = places.T
        east = np.where(longitude > 180, longitude - 360, longitude)
        return Drawing("coordinates", np.column_stack([east, latitude]))

    def _why_off_the_globe(self, place: Floats, axis: int) -> str:
        latitude, longitude = place
        name, least, most = ("latitude", "longitude")[axis], _LEAST_DEGREES[axis], _MOST_DEGREES[axis]
        fault = f"A {name} lies from {least:g} to {most:g}, and this is {place[axis]:g}."
        if axis == 0 and _LEAST_DEGREES[1] <= latitude <= _MOST_DEGREES[1] and not abs(longitude) > 90:
            return f"{fault} Are {self.latitude!r} and {self.longitude!r} swapped?"
        return f'{fault} Give degrees. For projected coordinates, build the graph from "x" and "y".'
