"""Where a job's nodes lie on the map, for GeoJSON."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from app.places.schemas import Coordinates
from app.results import places_store
from app.results.cache import cached
from app.results.fields import Numbers
from app.results.fits import Fit
from app.results.render import POSITION
from netlasso.errors import Invalid
from solver.arrays import Floats


def load(fit: Fit) -> pl.DataFrame:
    """Each `node`, in the model's order, with its `latitude` and `longitude`."""
    if not isinstance(fit.spec.graph, Coordinates):
        raise Invalid(
            'format: GeoJSON needs coordinates, which only a job with "graph": {"latitude": ..., '
            '"longitude": ...} has. Ask for json, csv or parquet.',
            field="format",
        )
    return _read(fit.at_default_step())


def of_points(points: Floats) -> Numbers:
    """From [latitude, longitude] to GeoJSON's order, in which longitudes end at 180."""
    latitude, longitude = points.T
    return Numbers(np.column_stack([np.where(longitude > 180, longitude - 360, longitude), latitude]))


def of_nodes(located: pl.DataFrame, places: pl.Series | np.ndarray) -> Floats:
    return located.select("latitude", "longitude")[places].to_numpy()


def added_to(batches: Iterable[pl.DataFrame], located: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for batch in batches:
        points = of_nodes(located, located["node"].search_sorted(batch["node"]))
        yield batch.with_columns(of_points(points).series().alias(POSITION))


@cached
def _read(fit: Fit) -> pl.DataFrame:
    with fit.reading() as connection:
        frames = places_store.read_coordinates(connection, fit.result_id)
    return frames["nodes"]
