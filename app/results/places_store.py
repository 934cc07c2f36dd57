"""A built graph is kept among the chunks of its job's result, and is deleted with them."""

from collections.abc import Iterator

import polars as pl
import sqlalchemy as sa

from app.db import chunks
from app.places.building import BuiltGraph
from app.places.schemas import Coordinates
from app.results import store as results

# In place of the number of a path's step, since these serve every step.
_GRAPH, _LOCATOR, _COORDINATES = -1, -2, -3


def chunks_of(built: BuiltGraph) -> Iterator[tuple[int, chunks.Chunk]]:
    groups = {_GRAPH: built.graph.to_frames(), _LOCATOR: built.locator.to_frames()}
    if len(built.recipe.columns) == 2:
        axes = ("latitude", "longitude") if isinstance(built.recipe, Coordinates) else ("x", "y")
        located = pl.DataFrame({"node": built.graph.nodes, **dict(zip(axes, built.points.T, strict=True))})
        groups[_COORDINATES] = {"nodes": located}
    return ((group, chunk) for group, frames in groups.items() for chunk in chunks.split(frames))


def read_graph(connection: sa.Connection, result_id: int) -> dict[str, pl.DataFrame]:
    return results.read_chunks(connection, result_id, _GRAPH)


def read_locator(connection: sa.Connection, result_id: int) -> dict[str, pl.DataFrame]:
    return results.read_chunks(connection, result_id, _LOCATOR)


def read_coordinates(connection: sa.Connection, result_id: int) -> dict[str, pl.DataFrame]:
    return results.read_chunks(connection, result_id, _COORDINATES)
