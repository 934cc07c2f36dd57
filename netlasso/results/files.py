"""A listing as the bytes of a file. Batches are worked out and spelled on threads, a few ahead."""

import json
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from netlasso.errors import Invalid
from netlasso.output import Format, Outlet
from netlasso.results.frames import flattened
from netlasso.results.geometry import Geometry
from netlasso.results.listing import Listing
from netlasso.tables import crs
from netlasso.threads import stream_blocks

# A spreadsheet runs a cell that starts like this, unless it is a plain negative number.
_FORMULA = r"^[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"

# Few results repeat, so dictionaries would double the time and save nothing.
_PARQUET: dict[str, Any] = {"compression": "zstd", "use_dictionary": False}
_PIECE_BYTES = 2**20

Pieces = Iterator[bytes | memoryview]


def write(listing: Listing, format: Format, metadata: dict[str, str] | None = None) -> Pieces:
    """What is wrong is raised now, and not midway. Only Parquet keeps `metadata`."""
    if format == "parquet":
        return _parquet(listing.with_polygons(), metadata)
    if format == "csv":
        listing = listing.with_polygons()
        return stream_blocks(partial(_csv, listing), listing.stretches())
    if listing.geometry is None:
        raise Invalid(
            "format: Only nodes, rows, regions and predictions lie on a map, and only with polygons or with "
            'coordinates, from "graph": {"latitude": ..., "longitude": ...}. Ask for json, csv or parquet.',
            field="format",
        )
    return (
        _geojson(listing, listing.geometry)
        if format == "geojson"
        else _gis_file(listing, listing.geometry, format)
    )


def json_array(opening: bytes, listing: Listing) -> Pieces:
    """An object that starts with `opening` and ends with the array of the items."""

    def spelled(at: slice) -> memoryview:
        text = BytesIO()
        listing.items(at).write_json(text)
        items = text.getbuffer()
        items[0] = ord("," if at.start else "[")
        return items[:-1]

    yield opening
    yield from stream_blocks(spelled, listing.stretches())
    yield b"]}"


def _plain(items: pl.DataFrame) -> pl.DataFrame:
    """With one value in each cell."""
    batch = flattened(items)
    if "warnings" in batch:
        # An empty text would be written in quotes.
        batch = batch.with_columns(batch["warnings"].list.join(";").replace("", None))
    return batch.with_columns(_as_json(column.name) for column in batch if column.dtype == pl.List)


def _csv(listing: Listing, at: slice) -> memoryview:
    batch, text = _plain(listing.items(at)), BytesIO()
    if batch.schema.get("geometry") == pl.Binary:
        import shapely

        wkt = shapely.to_wkt(shapely.from_wkb(batch["geometry"].to_numpy()), rounding_precision=-1)
        batch = batch.with_columns(geometry=pl.Series(wkt.tolist(), dtype=pl.String))
    texts = (column for column in batch if column.dtype == pl.String)
    changed = [_as_text(column.name) for column in texts if column.str.contains(_FORMULA).any()]
    batch.with_columns(changed).write_csv(text, include_header=at.start == 0)
    return text.getbuffer()


def _as_text(column: str) -> pl.Expr:
    text = pl.col(column)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text).alias(column)


def _as_json(column: str) -> pl.Expr:
    encoded = pl.struct(x=column).struct.json_encode()
    return encoded.str.strip_prefix('{"x":').str.strip_suffix("}").alias(column)


def _geojson(listing: Listing, geometry: Geometry) -> Pieces:
    def spelled(at: slice) -> bytes:
        properties = flattened(listing.items(at)).to_struct().struct.json_encode()
        features = (
            '{"type":"Feature","geometry":'
            + geometry.geojson(at).fill_null("null")
            + ',"properties":'
            + properties
            + "}"
        )
        return (b"," if at.start else b"") + str(features.str.join(",").item()).encode()

    yield b'{"type":"FeatureCollection","features":['
    yield from stream_blocks(spelled, listing.with_polygons().stretches())
    yield b"]}"


def _gis_file(listing: Listing, geometry: Geometry, format: Format) -> Pieces:
    """GDAL writes only whole files."""
    import pyogrio

    def batch(at: slice) -> pa.Table:
        return (
            _plain(listing.items(at))
            .with_columns(geometry=geometry.wkb(at))
            .to_arrow(compat_level=pl.CompatLevel.oldest())
        )

    tables = stream_blocks(batch, listing.with_polygons().stretches())
    first = next(tables)
    batches = (each for table in chain([first], tables) for each in table.to_batches())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "netlasso.gpkg" if format == "gpkg" else "netlasso.shp.zip")
        # GDAL warns of each name that it shortens for a shapefile.
        with warnings.catch_warnings(action="ignore"):
            pyogrio.write_arrow(
                pa.RecordBatchReader.from_batches(first.schema, batches),
                path,
                driver="GPKG" if format == "gpkg" else "ESRI Shapefile",
                geometry_name="geometry",
                geometry_type="Unknown",
                crs=geometry.crs,
            )
        with path.open("rb") as file:
            yield from iter(partial(file.read, _PIECE_BYTES), b"")


def _parquet(listing: Listing, metadata: dict[str, str] | None) -> Pieces:
    """A row group per batch. polars cannot hand over a file before its end."""
    from pyarrow import parquet  # Slow to import, and few processes need it.

    outlet, writer = Outlet(), None
    for batch in listing.batches():
        table = flattened(batch).to_arrow(compat_level=pl.CompatLevel.oldest())
        writer = writer or parquet.ParquetWriter(
            outlet, table.schema.with_metadata(_geo_note(listing)), **_PARQUET
        )
        if len(batch):
            writer.write_table(table)
        yield outlet.take()
    assert writer is not None
    writer.add_key_value_metadata(metadata or {})
    writer.close()
    yield outlet.take()


def _geo_note(listing: Listing) -> dict[str, str] | None:
    """What makes Parquet GeoParquet."""
    if listing.geometry is None or not listing.geometry.is_column:
        return None
    column: dict[str, Any] = {
        "encoding": "WKB",
        "geometry_types": [],
        "crs": crs.as_json(listing.geometry.crs),
    }
    return {
        "geo": json.dumps({"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}})
    }
