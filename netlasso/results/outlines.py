"""The outline of each region: the union of its polygons, or of the cells around its points."""

import numpy as np
import polars as pl

from netlasso.contents.contents import Contents
from netlasso.design.regions import FoundRegions
from netlasso.results.geometry import Shapes, as_wkb
from netlasso.tables import crs
from solver.arrays import AnyArray, Floats, Ints

# Away from the boundaries, this many points stand for all.
_MOST_INNER_POINTS = 5000
_HULL_RATIO = 0.1


def of_regions(contents: Contents, regions: FoundRegions) -> Shapes | None:
    column = contents.manifest.polygon_column
    if column is None and contents.graph.draw(contents.places()[:0]) is None:
        return None
    system = column.crs if column else crs.DEGREES if contents.graph.is_on_globe else None
    return Shapes(
        lambda at: contents.keep("outlines", lambda: _outlines(contents, regions))[at], system, False
    )


def _outlines(contents: Contents, regions: FoundRegions) -> pl.Series:
    import shapely

    if (polygons := contents.polygons()) is not None:
        # Through time, a region has each of its polygons many times.
        pairs = np.column_stack([regions.of_nodes, polygons.of_nodes])
        nodes = np.unique(pairs, axis=0, return_index=True)[1]
        return as_wkb(_unions(shapely.make_valid(polygons.shapes()[nodes]), regions.of_nodes[nodes], regions))
    drawing, (source, target, _) = contents.graph.draw(contents.places()), contents.edges()
    assert drawing is not None
    is_used, is_cut = (
        np.zeros(len(drawing.xy), np.bool_),
        regions.of_nodes[source] != regions.of_nodes[target],
    )
    is_used[source[is_cut]] = is_used[target[is_cut]] = is_used[:: 1 + len(is_used) // _MOST_INNER_POINTS] = (
        True
    )
    nodes = np.flatnonzero(is_used & ~np.isnan(drawing.xy).any(axis=1))
    points, cell = np.unique(drawing.xy[nodes], axis=0, return_inverse=True)
    pairs = np.unique(np.column_stack([regions.of_nodes[nodes], cell]), axis=0)
    cells, land = _cells(points)
    return as_wkb(shapely.intersection(_unions(cells[pairs[:, 1]], pairs[:, 0], regions), land))


def _cells(points: Floats) -> tuple[AnyArray, object]:
    """Voronoi's, and the land that the points cover."""
    import shapely

    together = shapely.multipoints(points)
    margin = float(np.hypot(*np.ptp(points, axis=0))) / np.sqrt(len(points)) / 2 or 1e-4
    land = shapely.concave_hull(together, _HULL_RATIO).buffer(margin, quad_segs=2)
    if len(points) < 2:
        return np.array([land]), land
    cells = shapely.get_parts(shapely.voronoi_polygons(together, extend_to=land, ordered=True))
    return shapely.make_valid(cells), land


def _unions(polygons: AnyArray, region: Ints, regions: FoundRegions) -> AnyArray:
    import shapely

    order = np.argsort(region, kind="stable")
    groups = np.split(polygons[order], region[order].searchsorted(np.arange(len(regions.scores))))[1:]
    return np.array([shapely.union_all(each) for each in groups])
