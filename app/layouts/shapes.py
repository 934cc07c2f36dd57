"""The nodes' polygons and the regions' outlines, simplified for a screen."""

from typing import Any, NamedTuple

import numpy as np

from netlasso.contents.contents import Contents
from netlasso.results import outlines
from netlasso.tables import crs, shapes
from solver.arrays import AnyArray, Floats

MAX_SHOWN_POLYGONS = 50_000
# Detail finer than this share of the map's width is dropped.
_DETAIL = 1 / 5000

Rings = list[list[float]]


class PolygonMap(NamedTuple):
    xy: Floats
    is_in_degrees: bool
    # As the layout's `polygons`.
    drawn: dict[str, Any] | None


def of_nodes(model: Contents, shown: AnyArray) -> PolygonMap | None:
    if (polygons := model.polygons()) is None or not len(polygons.distinct):
        return None
    import shapely

    distinct, own = shapes.parse(polygons.distinct)[0], polygons.of_nodes[shown]
    points = shapely.bounds(shapely.point_on_surface(distinct))[:, :2]
    system = model.manifest.polygon_column and model.manifest.polygon_column.crs
    is_in_degrees = crs.is_geographic(system) if system else not (np.abs(points) > [180, 90]).any()
    drawn = (
        {"shapes": _rings(distinct), "of_nodes": own.tolist()}
        if len(distinct) <= MAX_SHOWN_POLYGONS
        else None
    )
    return PolygonMap(np.where(own[:, None] < 0, np.nan, points[own]), is_in_degrees, drawn)


def of_regions(model: Contents) -> list[Rings] | None:
    """Through time, regions overlap on the map."""
    regions = model.regions()
    if regions is None or model.graph.time_axis is not None:
        return None
    if (found := outlines.of_regions(model, regions)) is None or not len(regions.scores):
        return None
    return _rings(shapes.parse(found.wkb(slice(None)))[0])


def _rings(found: AnyArray) -> list[Rings]:
    import shapely

    west, south, east, north = shapely.total_bounds(found)
    detail = _DETAIL * max(east - west, north - south) or _DETAIL
    parts, owners = shapely.get_parts(shapely.simplify(found, detail), return_index=True)
    rings, of_part = shapely.get_rings(parts, return_index=True)
    corners = shapely.get_coordinates(rings).round(1 - int(np.floor(np.log10(detail))))
    listed: list[Rings] = [[] for _ in found]
    ends = shapely.get_num_coordinates(rings).cumsum()
    for owner, ring in zip(owners[of_part], np.split(corners, ends), strict=False):
        listed[owner].append(ring.ravel().tolist())
    return listed
