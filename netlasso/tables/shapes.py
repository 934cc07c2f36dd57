"""Columns of geometries. A table holds them as text: WKT, or WKB in hexadecimal."""

from dataclasses import replace

import numpy as np
import polars as pl

from netlasso.errors import Invalid
from netlasso.tables import crs
from netlasso.tables.table import Table, is_missing_number

_HEX = r"^0[01][0-9A-Fa-f]{16,}$"
_SRID = r"(?i)^SRID=([0-9]+);"
# In WKB as PostGIS writes it, or in WKT.
POLYGON = (
    r"(?i)^(?:010[36]0000[02468ACE]0[0-9A-F]{32}|(?:SRID=[0-9]+;\s*)?(?:MULTI)?POLYGON\s*[ZM]*\s*\(\s*\()"
)


def parse(cells: pl.Series) -> tuple[np.ndarray, str | None]:
    """shapely's geometries, with None for any other cell, and the system that the cells name."""
    import shapely

    with np.errstate(all="ignore"):
        if cells.dtype == pl.Binary or cells.str.contains(_HEX).any():
            shapes = shapely.from_wkb(cells.to_numpy(), on_invalid="ignore")
            srid = shapely.get_srid(shapes).max(initial=0)
        else:
            shapes = shapely.from_wkt(cells.str.replace(_SRID, "").to_numpy(), on_invalid="ignore")
            srid = cells.str.extract(_SRID).first(ignore_nulls=True)
    return shapes, f"EPSG:{srid}" if int(srid or 0) > 0 else None


def only(shapes: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """With None for the others."""
    return np.where(kept, shapes, np.array(None))


def points_at(xy: np.ndarray) -> np.ndarray:
    import shapely

    return only(shapely.points(xy), ~np.isnan(xy).any(axis=1))


def are_polygons(shapes: np.ndarray) -> np.ndarray:
    import shapely

    return np.asarray(shapely.get_dimensions(shapes) == 2)


def declared(table: Table, column: str, system: str | None) -> Table:
    """With that column known as one of polygons."""
    known = table.reading.geometry_columns | {column: system}
    return replace(table, reading=table.reading.model_copy(update={"geometry_columns": known}))


def read(table: Table, column: str, system: str | None) -> np.ndarray:
    """Polygons or points in that system, and None for an empty cell."""
    import shapely

    cells = table.text(column)
    cells = cells.set(is_missing_number(cells), None)
    # A panel repeats each polygon at every time.
    coded = cells.to_arrow().dictionary_encode(null_encoding="encode")
    shapes, named = parse(distinct := pl.Series(coded.dictionary, dtype=pl.String))
    own = table.reading.geometry_columns.get(column) or crs.name_of(named)
    shapes[shapely.is_empty(shapes)] = None
    shapes = crs.converted(shapely.force_2d(shapes), own, system)
    is_sound = (shapely.get_dimensions(shapes) != 1) & (np.abs(shapely.bounds(shapes)) < 1e50).all(axis=1)
    is_faulty = ~is_sound & ~distinct.str.contains("(?i)EMPTY$|^01.{8}00000000$").fill_null(True).to_numpy()
    if (rows := is_faulty[coded.indices.to_numpy()]).any():
        error = table.refusal(
            column, int(rows.argmax()), "This is no polygon or point. Correct it, or empty it."
        )
        raise Invalid(error.detail, **error.members | {"value": None})
    return np.asarray(shapes[coded.indices.to_numpy()])
