"""The columns of a Parquet file that hold geometries, by GeoParquet's note or by their own type."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from netlasso.tables import points
from netlasso.tables.limits import check_unpacked

_BATCH_ROWS = 2**12
_DEFAULT_CRS = "OGC:CRS84"


class _Geometry(BaseModel):
    crs: dict[str, Any] | str | None = _DEFAULT_CRS


class _Note(BaseModel):
    columns: dict[str, _Geometry]


def columns(file: pq.ParquetFile) -> dict[str, points.Axes | None]:
    """Their names, and what their coordinates are, if the file says."""
    found: dict[str, points.Axes | None] = {
        column.name: None for column in file.schema if column.logical_type.type in ("GEOMETRY", "GEOGRAPHY")
    }
    with suppress(ValueError):
        note = _Note.model_validate_json((file.metadata.metadata or {}).get(b"geo", b""))
        found |= {name: _axes(geometry.crs) for name, geometry in note.columns.items()}
    return {name: found[name] for name in file.schema_arrow.names if name in found}


def read_points(
    file: pq.ParquetFile, geometries: Mapping[str, points.Axes | None], size: int
) -> dict[str, points.Points]:
    """Those that hold only points. `size` is that of all that has been read before."""
    found = {}
    for name, axes in geometries.items():
        parts = []
        for batch in file.iter_batches(_BATCH_ROWS, columns=[name], use_threads=False):
            batch.validate(full=True)
            check_unpacked(size := size + batch.nbytes)
            if (part := _points(batch[name])) is None or part.others.any():
                break
            parts.append(part[:3])
        else:
            if sum(len(x) for x, *_ in parts) != file.metadata.num_rows:
                raise pa.ArrowInvalid(f"{name!r} lacks some rows")
            x, y, others = map(pl.concat, zip(*parts, strict=True))
            found[name] = points.Points(x, y, others, axes)
    return found


def _points(values: pa.Array) -> points.Points | None:
    values = values.storage if isinstance(values, pa.ExtensionArray) else values
    kind = values.type
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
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


def _axes(crs: dict[str, Any] | str | None) -> points.Axes | None:
    if isinstance(crs, dict):
        kinds: dict[str, points.Axes] = {"GeographicCRS": "degrees", "ProjectedCRS": "projected"}
        return kinds.get(str(crs.get("type")))
    return "degrees" if crs and points.is_in_degrees(crs) else None
