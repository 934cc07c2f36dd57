"""A listing as the bytes of a file. Batches are worked out and spelled on threads, a few ahead."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from typing import Any

import polars as pl

from netlasso.errors import Invalid
from netlasso.output import Format, Outlet
from netlasso.results import fields
from netlasso.results.frames import flattened
from netlasso.results.listing import Listing
from netlasso.threads import stream_blocks

# A spreadsheet runs a cell that starts like this, unless it is a plain negative number.
_FORMULA = r"^[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"

# Few results repeat, so dictionaries would double the time and save nothing.
_PARQUET: dict[str, Any] = {"compression": "zstd", "use_dictionary": False}

Pieces = Iterator[bytes | memoryview]


def write(listing: Listing, format: Format, metadata: dict[str, str] | None = None) -> Pieces:
    """What is wrong is raised now, and not midway. Only Parquet keeps `metadata`."""
    if format == "parquet":
        return _parquet(listing, metadata)
    if format == "csv":
        return stream_blocks(partial(_csv, listing), listing.stretches())
    if listing.positions is None:
        raise Invalid(
            "format: Only nodes, rows and predictions are points on a map, and GeoJSON needs coordinates, "
            'from "graph": {"latitude": ..., "longitude": ...}. Ask for json, csv or parquet.',
            field="format",
        )
    features = Listing(listing.length, partial(_features, listing), listing.width)
    return json_array(b'{"type":"FeatureCollection","features":', features)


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


def _csv(listing: Listing, at: slice) -> memoryview:
    batch, text = flattened(listing.items(at)), BytesIO()
    if "warnings" in batch:
        # An empty text would be written in quotes.
        batch = batch.with_columns(batch["warnings"].list.join(";").replace("", None))
    texts = (column for column in batch if column.dtype == pl.String)
    changed = [
        *(_as_text(column.name) for column in texts if column.str.contains(_FORMULA).any()),
        *(_as_json(column.name) for column in batch if column.dtype == pl.List),
    ]
    batch.with_columns(changed).write_csv(text, include_header=at.start == 0)
    return text.getbuffer()


def _as_text(column: str) -> pl.Expr:
    text = pl.col(column)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text).alias(column)


def _as_json(column: str) -> pl.Expr:
    encoded = pl.struct(x=column).struct.json_encode()
    return encoded.str.strip_prefix('{"x":').str.strip_suffix("}").alias(column)


def _features(listing: Listing, at: slice) -> pl.DataFrame:
    assert listing.positions is not None
    position, properties = pl.col("position"), flattened(listing.items(at)).to_struct()
    point = pl.when(position.is_not_null()).then(pl.struct(type=pl.lit("Point"), coordinates=position))
    frame = pl.DataFrame(
        {"position": fields.numbers(listing.positions(at), length=2), "properties": properties}
    )
    return frame.with_columns(type=pl.lit("Feature"), geometry=point).select("type", "geometry", "properties")


def _parquet(listing: Listing, metadata: dict[str, str] | None) -> Pieces:
    """A row group per batch. polars cannot hand over a file before its end."""
    from pyarrow import parquet  # Slow to import, and few processes need it.

    outlet, writer = Outlet(), None
    for batch in listing.batches():
        table = flattened(batch).to_arrow(compat_level=pl.CompatLevel.oldest())
        writer = writer or parquet.ParquetWriter(outlet, table.schema, **_PARQUET)
        if len(batch):
            writer.write_table(table)
        yield outlet.take()
    assert writer is not None
    writer.add_key_value_metadata(metadata or {})
    writer.close()
    yield outlet.take()
