"""The columns of a Parquet file that hold geometries, by GeoParquet's note or by their own type."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from netlasso.tables import crs, points, shapes
from netlasso.tables.limits import check_unpacked

_BATCH_ROWS = 2**12
_DEFAULT_CRS = "OGC:CRS84"
BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())


class Polygons(NamedTuple):
    cells: pl.Series
    crs: str | None


class _Geometry(BaseModel):
    crs: dict[str, Any] | str | None = _DEFAULT_CRS


class _Note(BaseModel):
    columns: dict[str, _Geometry]


def columns(file: pq.ParquetFile) -> dict[str, _Geometry]:
    found = {
        column.name: _Geometry(crs=None)
        for column in file.schema
        if column.logical_type.type in ("GEOMETRY", "GEOGRAPHY")
    }
    with suppress(ValueError):
        found |= _Note.model_validate_json((file.metadata.metadata or {}).get(b"geo", b"")).columns
    return {name: found[name] for name in file.schema_arrow.names if name in found}


def read(
    file: pq.ParquetFile, geometries: Mapping[str, _Geometry], size: int
) -> tuple[dict[str, points.Points], dict[str, Polygons]]:
    """Those of only points, and those with polygons. `size` is that of all that has been read before."""
    of_points, of_polygons = {}, {}
    for name, geometry in geometries.items():
        batches = []
        for batch in file.iter_batches(_BATCH_ROWS, columns=[name], use_threads=False):
            batch.validate(full=True)
            check_unpacked(size := size + batch.nbytes)
            batches.append(batch[name].storage if isinstance(batch[name], pa.ExtensionArray) else batch[name])
        if (
            len(values := pa.chunked_array(batches, batches[0].type if batches else pa.binary()))
            != file.metadata.num_rows
        ):
            raise pa.ArrowInvalid(f"{name!r} lacks some rows")
        if (found := _points(values)) is not None and not found.others.any():
            of_points[name] = found._replace(axes=_axes(geometry.crs))
        elif values.type in BINARY and shapes.are_polygons(shapes.parse(pl.Series(values))[0]).any():
            of_polygons[name] = Polygons(pl.Series(values).bin.encode("hex"), crs.name_of(geometry.crs))
    return of_points, of_polygons


def _points(values: pa.ChunkedArray) -> points.Points | None:
    kind = values.type
    if kind in BINARY:
        return points.parse(pl.Series(values))
    # GeoArrow's own encoding.
    if (
        pa.types.is_struct(kind)
        and list(kind.names[:2]) == ["x", "y"]
        and kind[0].type == kind[1].type == pa.float64()
    ):
        x, y = (pl.Series(axis).fill_nan(None) for axis in values.flatten()[:2])
        return points.Points(x, y, pl.repeat(False, len(x), eager=True), None)
    return None


def _axes(system: dict[str, Any] | str | None) -> points.Axes | None:
    if isinstance(system, dict):
        kinds: dict[str, points.Axes] = {"GeographicCRS": "degrees", "ProjectedCRS": "projected"}
        return kinds.get(str(system.get("type")))
    return "degrees" if system and points.is_in_degrees(system) else None
