"""Polygons that touch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field

import solver
from netlasso.design.columns import Column
from netlasso.errors import Invalid
from netlasso.graphs.base import BuildOptions, Built, Drawing, Edges, Recipe, Sites
from netlasso.tables import crs, shapes
from netlasso.tables.table import Table, respelled
from solver.arrays import AnyArray, Flags, Floats, Ints, Longs
from solver.neighbors.bridges import shortest_links

_USUAL_NEIGHBORS, _CANDIDATES = 6, 7
# A place outside all polygons draws on those within this factor of its distance from the nearest.
_REACH = 2.5
# In typical distances between polygons.
_FAR = 6.0
_BLOCK = 2000
# What a file of points gives in place of a geometry.
POINT_COLUMNS = ("longitude", "latitude", "x", "y")


@dataclass(frozen=True)
class _Locator:
    centers: Floats
    wkb: AnyArray
    ends: Longs

    k = _CANDIDATES + 1

    @property
    def nbytes(self) -> int:
        return 3 * self.wkb.nbytes

    @cached_property
    def _search(self) -> tuple[Any, solver.NeighborIndex, float]:
        import shapely

        polygons = shapely.from_wkb([each.tobytes() or None for each in np.split(self.wkb, self.ends[:-1])])
        index = solver.NeighborIndex(self.centers)
        return shapely.STRtree(polygons), index, index.spacing()

    def around(self, places: Floats) -> tuple[Ints, Floats]:
        """A place inside a polygon draws on that alone."""
        import shapely

        (tree, index, spacing), is_placed = self._search, ~np.isnan(places).any(axis=1)
        points, others = shapely.points(places[is_placed]), index.query(places[is_placed], _CANDIDATES)[0]
        near = np.column_stack([tree.nearest(points), others])
        apart = shapely.distance(points[:, None], tree.geometries[near])
        apart[:, 1:][others == near[:, :1]] = np.inf
        nodes, weights = (
            np.full((len(places), near.shape[1]), -1, np.int32),
            np.zeros((len(places), near.shape[1])),
        )
        nodes[is_placed], weights[is_placed] = (
            near,
            solver.closeness(apart, spacing) * (apart <= _REACH * apart[:, :1]),
        )
        return nodes, weights

    def are_apart(self, places: Floats, others: Floats) -> Flags:
        return np.asarray(self.around(places)[0][:, 0] != self.around(others)[0][:, 0])


class Polygons(Recipe):
    """Join polygons that touch, and each island to its nearest."""

    polygons: str = Field(description="A column of polygons, as a GIS file's `geometry`, or in WKT.")
    contiguity: Literal["queen", "rook"] = Field(
        "queen", description="`rook` needs a common side, not a point."
    )

    @property
    def place_columns(self) -> list[str]:
        return [self.polygons]

    @property
    def n_axes(self) -> int:
        return 2

    @property
    def polygon_column(self) -> str:
        return self.polygons

    def learn_columns(self, table: Table) -> list[Column]:
        if (kind := table.type_of(self.polygons)) != "geometry":
            raise Invalid(
                f"graph: The column {self.polygons!r} holds {kind} values, not polygons. Upload GeoJSON, "
                "GeoParquet, a GeoPackage, a zipped shapefile, or a column of WKT.",
                field="graph",
                column=self.polygons,
            )
        return [Column(self.polygons, "geometry", crs=table.reading.geometry_columns[self.polygons])]

    def read_places(self, table: Table, columns: Sequence[Column], *, is_new: bool = False) -> Floats:
        """A point inside each polygon."""
        import shapely

        [column] = columns
        found = _points_of(table, column.crs) if column.name not in table.columns else None
        points = shapely.point_on_surface(
            shapes.read(table, column.name, column.crs) if found is None else found
        )
        return np.asarray(shapely.bounds(points)[:, :2])

    def least_weight(self, weights: Floats) -> float:
        return 1 / (1 + _FAR)

    def count_edges(self, n_nodes: int) -> int:
        return _USUAL_NEIGHBORS * n_nodes

    def build(self, sites: Sites, options: BuildOptions) -> Built:
        import shapely

        assert sites.shapes is not None
        polygons, n_nodes = sites.shapes.copy(), len(sites.shapes)
        is_placed = ~shapely.is_missing(polygons)
        is_broken = is_placed & ~shapely.is_valid(polygons)
        polygons[is_broken] = shapely.make_valid(polygons[is_broken])
        pairs = self._touching(polygons, options)

        def nearest(askers: Longs, among: Flags) -> tuple[Longs, Floats]:
            found = shapely.STRtree(shapes.only(polygons, among)).nearest(polygons[askers])
            return found, shapely.distance(polygons[askers], polygons[found])

        n_touching = pairs.shape[1]
        if options.joins:
            pairs = np.hstack(
                [pairs, shortest_links(solver.Graph(n_nodes, *pairs), is_placed, nearest, options.check)[:2]]
            )
        wkb = [each or b"" for each in shapely.to_wkb(polygons)]
        index: dict[str, AnyArray] = {
            "centers": sites.places.ravel(),
            "wkb": np.frombuffer(b"".join(wkb), np.uint8),
            "ends": np.cumsum(list(map(len, wkb))),
        }
        edges = Edges.summed(n_nodes, [Edges(pairs[0], pairs[1], np.ones(pairs.shape[1]))], [1.0])
        return Built(edges, None, index, pairs.shape[1] - n_touching)

    def _touching(self, polygons: AnyArray, options: BuildOptions) -> Longs:
        import shapely

        tree, found = shapely.STRtree(polygons), []
        for first in range(0, len(polygons), _BLOCK):
            options.check()
            one, other = tree.query(polygons[first : first + _BLOCK], "intersects")
            pairs = np.array([first + one, other])[:, first + one < other]
            if self.contiguity == "rook":
                pairs = pairs[:, ~shapely.relate_pattern(*polygons[pairs], "F***0****")]
            found.append(pairs)
        return np.hstack(found)

    def locator(self, index: Mapping[str, AnyArray]) -> _Locator:
        return _Locator(index["centers"].reshape(len(index["ends"]), 2), index["wkb"], index["ends"])

    def draw(self, places: Floats) -> Drawing:
        return Drawing("polygons", places)


def _points_of(table: Table, system: str | None) -> AnyArray | None:
    for names, own in ((POINT_COLUMNS[:2], crs.DEGREES), (POINT_COLUMNS[2:], None)):
        if all(found := [respelled(name, table.columns) for name in names]):
            xy = np.column_stack([table.numbers(str(name)) for name in found])
            return crs.converted(shapes.points_at(xy), own, system)
    return None
