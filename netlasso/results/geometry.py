"""Where the items of a list lie on a map."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from netlasso.contents.contents import Contents
from netlasso.results import fields
from netlasso.tables import crs, shapes
from solver.arrays import AnyArray, Floats


class Points(NamedTuple):
    degrees: Callable[[slice], Floats]

    crs: str | None = crs.DEGREES
    is_column: bool = False

    def wkb(self, at: slice) -> pl.Series:
        return as_wkb(shapes.points_at(self.degrees(at)))

    def geojson(self, at: slice) -> pl.Series:
        position = pl.col("position")
        point = pl.struct(type=pl.lit("Point"), coordinates=position).struct.json_encode()
        frame = fields.numbers(self.degrees(at), length=2).to_frame("position")
        return frame.select(pl.when(position.is_not_null()).then(point)).to_series()


class Shapes(NamedTuple):
    wkb: Callable[[slice], pl.Series]
    crs: str | None
    # Whether CSV, Parquet and frames have them too.
    is_column: bool = True

    def geojson(self, at: slice) -> pl.Series:
        import shapely

        in_degrees = crs.converted(shapes.parse(self.wkb(at))[0], self.crs, crs.DEGREES)
        return pl.Series(shapely.to_geojson(shapely.orient_polygons(in_degrees)).tolist(), dtype=pl.String)


Geometry = Points | Shapes


def as_wkb(found: AnyArray) -> pl.Series:
    import shapely

    return pl.Series(shapely.to_wkb(found).tolist(), dtype=pl.Binary)


def of_nodes(contents: Contents, nodes: Callable[[slice], AnyArray]) -> Geometry | None:
    """Their polygons, or else their places."""
    if (column := contents.manifest.polygon_column) is None:
        return of_places(contents, lambda at: contents.places()[nodes(at)])

    def wkb(at: slice) -> pl.Series:
        polygons = contents.polygons()
        assert polygons is not None
        return polygons.wkb(nodes(at))

    return Shapes(wkb, column.crs)


def of_places(contents: Contents, places: Callable[[slice], Floats]) -> Points | None:
    def degrees(at: slice) -> Floats:
        drawing = contents.graph.draw(places(at))
        assert drawing is not None
        return drawing.xy

    return Points(degrees) if contents.graph.is_on_globe else None
