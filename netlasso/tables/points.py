"""Columns of points, as WKT or WKB, give columns of coordinates."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from netlasso.tables import crs, shapes
from netlasso.tables.limits import check_width
from netlasso.tables.table import Table, is_missing_number, respelled, with_text

Axes = Literal["degrees", "projected"]

# WGS 84, and the usual datums of the continents and large countries.
_DEGREES = re.compile(
    r"(?i)CRS:?8[34]h?$|^WGS[ _]?(?:19)?84$|\+proj=longlat\b|epsg[:/ ]+(?:[0-9.]+[:/])?"
    r"(?:4326|4979|4258|4230|4269|4267|6318|4617|4674|4283|7844|4167|4612|6668|4490|4148|4171|4619)\b"
)
_WKT = r"(?i)^(?:SRID=[0-9]+;\s*)?(?:MULTI)?POINT\s*[ZM]*\s*(?:\([(\s]*[+\-.0-9]|EMPTY$)"
# As PostGIS writes a point.
_HEX_WKB = r"^01010000[02468ACEace]0[0-9A-Fa-f]{32,}$"
_SAMPLE_ROWS = 200
_LATITUDE_OR_LONGITUDE = re.compile(r"(?i)(?:^|[\W_])(?:lat|latitude|lon|long|lng|longitude)(?:$|[\W_])")


class Points(NamedTuple):
    x: pl.Series
    y: pl.Series
    # A mask of the cells that hold something else.
    others: pl.Series
    # Null where the file does not say.
    axes: Axes | None


def is_in_degrees(crs: str) -> bool:
    return _DEGREES.search(crs) is not None


def parse(cells: pl.Series) -> Points:
    """From WKT, or from WKB as bytes or hexadecimal text. An empty point has no coordinates."""
    import shapely

    found_shapes, system = shapes.parse(cells)
    # GIS programs often wrap each point in a MultiPoint.
    single = np.where(
        shapely.get_num_geometries(found_shapes) == 1, shapely.get_geometry(found_shapes, 0), None
    )
    is_point = (shapely.get_type_id(single) == shapely.GeometryType.POINT) & ~shapely.is_empty(single)
    found = np.full((len(cells), 2), np.nan)
    found[is_point] = shapely.get_coordinates(single[is_point])
    x, y = (pl.Series(axis, nan_to_null=True) for axis in found.T)
    others = cells.is_not_null() & pl.Series(~is_point & ~shapely.is_empty(found_shapes))
    axes: Axes = "degrees" if system and is_in_degrees(system) else "projected"
    return Points(x, y, others, axes if system else None)


def add_coordinates(table: Table, points: Mapping[str, Points]) -> Table:
    """Plain names if they are free and there is one column of points, else with that column's in front."""
    cells = table.cells
    for column, (x, y, others, axes) in points.items():
        is_on_globe = x.is_between(-180, 360).all() and y.is_between(-90, 90).all()
        names = ["longitude", "latitude"] if axes == "degrees" or (is_on_globe and not axes) else ["x", "y"]
        is_shared = len(points) > 1
        while is_shared or any(respelled(name, cells.columns) for name in names):
            names, is_shared = [f"{column}.{name}" for name in names], False
        if others.any():
            # Such a cell is a typo among the coordinates, and stops only the jobs that use them.
            text = table.text(column).set(~others, None)
            x, y = (with_text(axis, axis.cast(pl.String).fill_null(text)) for axis in (x, y))
        cells = cells.hstack([x.alias(names[0]), y.alias(names[1])])
    check_width(cells.width)
    return replace(table, cells=cells)


def find_in_text(table: Table) -> Table:
    """Adds the coordinates of each column of text that is mostly points, and notes those of polygons."""
    texts = pl.DataFrame([column for column in table.cells if column.dtype == pl.String])
    if not texts.width:
        return table
    sample = texts.gather_every(table.n_rows // _SAMPLE_ROWS + 1)
    cells, shape = pl.concat(sample.get_columns(), rechunk=True), (sample.width, sample.height)
    n_points, n_polygons, n_filled = (
        mask.fill_null(False).to_numpy().reshape(shape).sum(axis=1)
        for mask in (
            cells.str.contains(f"{_HEX_WKB}|{_WKT}"),
            cells.str.contains(shapes.POLYGON),
            ~is_missing_number(cells),
        )
    )
    for column in (sample.to_series(int(place)) for place in np.flatnonzero(n_polygons * 2 > n_filled)):
        if column.name not in table.reading.geometry_columns:
            table = shapes.declared(table, column.name, crs.name_of(shapes.parse(column)[1]))
    columns = [texts.to_series(int(place)) for place in np.flatnonzero(n_points * 2 > n_filled)]
    points = {column.name: parse(column.set(is_missing_number(column), None)) for column in columns}
    # `47.5 N` is an angle only under such a name: `1.5 W` is also a power.
    marked = [
        texts[name].str.replace(r"^([0-9]+(?:[.,][0-9]+)?) ?([NSEW])$", "$1°$2")
        for name in filter(_LATITUDE_OR_LONGITUDE.search, texts.columns)
        if sample[name].str.contains("[NSEW]$").any()
    ]
    return add_coordinates(replace(table, cells=table.cells.with_columns(marked)), points)
