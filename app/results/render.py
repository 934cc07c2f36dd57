"""Frames as JSON and as files. A struct column is an object in JSON, and a column per key in a file."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import Any, NamedTuple

import polars as pl
import pydantic_core
from fastapi.responses import Response, StreamingResponse

from app.results.fields import null_where

# The column of [longitude, latitude] that GeoJSON takes its points from.
POSITION = "position"

# A spreadsheet runs a cell that starts like this, unless it is a plain negative number.
_FORMULA = r"^[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"

_Batches = Iterable[pl.DataFrame]


def json_page(items: pl.DataFrame, next_cursor: str | None) -> Response:
    body = b'{"items":%b,"next":%b}' % (items.write_json().encode(), pydantic_core.to_json(next_cursor))
    return Response(body, media_type="application/json")


def json_value(value: object) -> Response:
    return Response(pydantic_core.to_json(value, inf_nan_mode="null"), media_type="application/json")


def json_list(batches: _Batches, key: str) -> StreamingResponse:
    return StreamingResponse(_json_array(b'{"%b":' % key.encode(), batches), media_type="application/json")


def file(batches: _Batches, name: str, format: str) -> StreamingResponse:
    """There must be a first batch, even if it is empty."""
    headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    media_type, write = _FORMATS[format]
    return StreamingResponse(write(map(_flattened, batches)), media_type=media_type, headers=headers)


def _flattened(batch: pl.DataFrame) -> pl.DataFrame:
    while pl.Struct in batch.dtypes:
        batch = batch.unnest(pl.selectors.struct(), separator=".")
    # The only arrays are intervals.
    pairs = pl.selectors.array() - pl.selectors.by_name(POSITION, require_all=False)
    if not (names := pl.selectors.expand_selector(batch, pairs)):
        return batch
    return batch.with_columns(pairs.arr.to_struct(["lower", "upper"])).unnest(names, separator=".")


def _json_array(opening: bytes, batches: _Batches) -> Iterator[bytes | memoryview]:
    """An object that starts with `opening` and ends with the array of the batches' rows."""
    yield opening + b"["
    for place, batch in enumerate(batch for batch in batches if len(batch)):
        chunk = BytesIO()
        batch.write_json(chunk)
        rows = chunk.getbuffer()
        rows[0] = ord(",")
        yield rows[place == 0 : -1]
    yield b"]}"


def _csv(batches: _Batches) -> Iterator[bytes]:
    for place, batch in enumerate(batches):
        texts = (column for column in batch if column.dtype == pl.String)
        changed = [
            *(_as_text(column.name) for column in texts if column.str.contains(_FORMULA).any()),
            *(_as_json(column.name) for column in batch if column.dtype == pl.List),
        ]
        chunk = BytesIO()
        batch.with_columns(changed).write_csv(chunk, include_header=place == 0)
        yield chunk.getvalue()


def _as_text(column: str) -> pl.Expr:
    text = pl.col(column)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text).alias(column)


def _as_json(column: str) -> pl.Expr:
    encoded = pl.struct(x=column).struct.json_encode()
    return encoded.str.strip_prefix('{"x":').str.strip_suffix("}").alias(column)


def _geojson(batches: _Batches) -> Iterator[bytes | memoryview]:
    return _json_array(b'{"type":"FeatureCollection","features":', map(_as_features, batches))


def _as_features(batch: pl.DataFrame) -> pl.DataFrame:
    points = batch.select(coordinates=POSITION).select(
        pl.struct(type=pl.lit("Point"), coordinates="coordinates")
    )
    geometry = null_where(batch[POSITION].is_null().to_numpy(), points.to_series())
    properties = batch.drop(POSITION).to_struct()
    return pl.DataFrame({"type": "Feature", "geometry": geometry, "properties": properties})


def _parquet(batches: _Batches) -> Iterator[bytes]:
    """A row group per batch. polars cannot hand over a file before its end."""
    from pyarrow import parquet  # Slow to import, and few processes need it.

    written, writer = BytesIO(), None
    for batch in batches:
        table = batch.to_arrow(compat_level=pl.CompatLevel.oldest())
        writer = writer or parquet.ParquetWriter(written, table.schema, compression="zstd")
        if len(batch):
            writer.write_table(table)
        yield written.getvalue()
        written.seek(0)
        written.truncate()
    assert writer is not None
    writer.close()
    yield written.getvalue()


class _Format(NamedTuple):
    media_type: str
    write: Callable[[_Batches], Iterator[bytes | memoryview]]


_FORMATS = {
    "csv": _Format("text/csv", _csv),
    "parquet": _Format("application/vnd.apache.parquet", _parquet),
    "geojson": _Format("application/geo+json", _geojson),
}


def _responses(*formats: str) -> dict[int | str, dict[str, Any]]:
    kinds = {name: {"type": "object" if name == "geojson" else "string"} for name in formats}
    return {200: {"content": {_FORMATS[name].media_type: {"schema": kinds[name]} for name in formats}}}


# For OpenAPI.
FILES_TOO = _responses("csv", "parquet")
MAPS_TOO = _responses(*_FORMATS)
