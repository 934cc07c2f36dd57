"""Each metric as a map into Euclidean space that keeps the order of distances, and the way back."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from solver.arrays import Floats
from solver.errors import ProblemError

MetricName = Literal["great_circle", "euclidean", "cosine"]

EARTH_RADIUS_KM = 6371.0088
# Unit vectors this close differ by rounding alone, as at longitudes 180 and -180.
_ROUNDING = 1e-14


class Metric(NamedTuple):
    embed: Callable[[Floats], Floats]
    distance: Callable[[Floats], Floats]

    def between(self, one: Floats, other: Floats) -> Floats:
        """Row by row."""
        return self.distance(np.linalg.norm(self.embed(one) - self.embed(other), axis=1))


def _on_globe(points: Floats) -> Floats:
    if points.shape[1] != 2 or np.count_nonzero(np.abs(points[:, 0]) > 90):
        raise ProblemError("points must be [latitude, longitude] in degrees, with latitudes from -90 to 90.")
    angles = np.radians(points)
    vectors = np.empty((len(points), 3))
    cosines, sines = np.cos(angles), np.sin(angles)
    vectors[:, 0] = cosines[:, 0] * cosines[:, 1]
    vectors[:, 1] = cosines[:, 0] * sines[:, 1]
    vectors[:, 2] = sines[:, 0]
    return vectors


def _kilometers(chords: Floats) -> Floats:
    return np.arcsin(np.minimum(chords / 2, 1)) * (2 * EARTH_RADIUS_KM) * (chords > _ROUNDING)


def _directions(points: Floats) -> Floats:
    """A zero vector has no direction, so it gets an axis of its own, at right angles to all others."""
    largest = np.abs(points).max(axis=1, keepdims=True)
    vectors = np.hstack([points / np.where(largest > 0, largest, 1), largest == 0])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def _one_less_cosine(chords: Floats) -> Floats:
    return chords**2 / 2 * (chords > _ROUNDING)


METRICS: dict[str, Metric] = {
    "great_circle": Metric(_on_globe, _kilometers),
    "euclidean": Metric(np.asarray, np.asarray),
    "cosine": Metric(_directions, _one_less_cosine),
}
