"""Parquet: numbers stay as they are, and other values become text that reads back as the same."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field

from netlasso.errors import Invalid, TooLarge
from netlasso.tables import points
from netlasso.tables.expected import Shape
from netlasso.tables.formats import geoparquet
from netlasso.tables.formats.cells import clean_cells, clean_names, row_numbers
from netlasso.tables.limits import CELL_BYTES, check_grid, check_unpacked
from netlasso.tables.schemas import Reading, ReadOptions, StoredType
from netlasso.tables.table import Table, with_text

# Rows read between two checks of the size. Delta-encoded text can expand within a batch.
_BATCH_ROWS, _DELTA_BATCH_ROWS = 2**18, 2**12
_STORED_TYPES: dict[StoredType, Callable[[pa.DataType], bool]] = {
    "integer": pa.types.is_signed_integer,
    "unsigned": pa.types.is_unsigned_integer,
    "float": pa.types.is_floating,
    "boolean": pa.types.is_boolean,
}
_SCALAR_KINDS = (
    pa.types.is_null,
    pa.types.is_boolean,
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_decimal,
    pa.types.is_date,
    pa.types.is_time,
    pa.types.is_timestamp,
    pa.types.is_duration,
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_string_view,
    pa.uuid().equals,
)
_Int64 = Annotated[int, Field(gt=-(2**63), lt=2**63)]


class _NamedRange(BaseModel):
    name: str
    start: _Int64
    stop: _Int64
    step: _Int64


class _PandasNote(BaseModel):
    index_columns: list[_NamedRange]


class _PandasTypes(BaseModel):
    columns: list[dict[str, Any]]


class _NotTextError(Exception):
    pass


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    try:
        return _read(data)
    except MemoryError:
        raise TooLarge(
            "Unpacked, the Parquet file does not fit in memory. Send less.", field="file"
        ) from None
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise Invalid(
            f"The Parquet file is cut off, damaged or encrypted: {cause}. "
            "Write it again, and send it with `--data-binary`.",
            field="file",
        ) from None


def _read(data: bytes) -> Table:
    # Arrow aborts the process when asked for a damaged column's metadata, so that is never looked at.
    # Old timestamps (INT96) reach beyond the years that nanoseconds can count.
    file = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
    metadata, schema = file.metadata, file.schema_arrow
    check_grid(metadata.num_rows, len(schema))
    check_unpacked(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
    index = _counted_index(schema, metadata.num_rows)
    names = dict(zip([*index, *schema.names], clean_names([*index, *schema.names]), strict=True))
    shapes = geoparquet.columns(file)
    wanted = [field.name for field in schema if _is_scalar(field.type) and field.name not in shapes]
    # Left as a dictionary, a long text that fills a column is measured before it is ever copied.
    compact = pq.ParquetFile(pa.BufferReader(data), read_dictionary=wanted, coerce_int96_timestamp_unit="us")
    columns, size = dict(index), 0
    for name in wanted if metadata.num_rows > 0 else []:
        with suppress(_NotTextError):
            try:
                cells, size = _read_column(compact, name, _BATCH_ROWS, size)
            except OSError:
                # Arrow cannot read delta-encoded text as a dictionary.
                cells, size = _read_column(file, name, _DELTA_BATCH_ROWS, size)
            if len(cells) != metadata.num_rows:
                raise pa.ArrowInvalid(f"{name!r} holds {len(cells):,} of {metadata.num_rows:,} rows")
            columns[name] = clean_cells(cells)
    places, polygons = geoparquet.read(file, shapes if metadata.num_rows > 0 else {}, size)
    columns |= {name: each.cells for name, each in polygons.items()}
    # A DataFrame comes this way too, and its sender knows of no Parquet.
    if len(columns) == len(index) and not places:
        lacks = "column of numbers, text or dates" if metadata.num_rows > 0 else "rows"
        raise Invalid(f"The table has no {lacks}.", field="file")
    kinds = dict.fromkeys(index, pa.int64()) | dict(zip(schema.names, schema.types, strict=True))
    reading = Reading(
        format="parquet",
        skipped_columns=[
            cleaned for name, cleaned in names.items() if name not in columns and name not in places
        ],
        stored_types={
            names[name]: stored_type
            for name, kind in kinds.items()
            for stored_type, is_kind in _STORED_TYPES.items()
            if is_kind(kind)
        },
        categorical_columns=[names[name] for name in _categorical(schema) if name in columns],
        geometry_columns={names[name]: each.crs for name, each in polygons.items()},
        literal_text=True,
    )
    frame = pl.DataFrame({names[name]: cells for name, cells in columns.items()})
    table = Table(frame, row_numbers(metadata.num_rows), reading)
    return points.add_coordinates(table, {names[name]: found for name, found in places.items()})


def _read_column(file: pq.ParquetFile, name: str, batch_rows: int, size: int) -> tuple[pl.Series, int]:
    """The cells, and the `size` of all that has been read with them."""
    parts = []
    for batch in file.iter_batches(batch_rows, columns=[name], use_threads=False):
        batch.validate(full=True)
        parts.append(cells := _cells(batch[name]))
        if cells.dtype == pl.String:
            size += int(cells.str.len_bytes().fill_null(0).clip(CELL_BYTES).cast(pl.Int64).sum())
        else:
            size += max(len(cells) * CELL_BYTES, int(cells.estimated_size()) - len(cells))
        check_unpacked(size)
    return pl.concat(parts or [pl.Series()]).alias(name), size


def _categorical(schema: pa.Schema) -> list[str]:
    """Parquet keeps a dictionary only of text. That numbers are categories is in pandas's note."""
    noted = []
    with suppress(ValueError):
        note = _PandasTypes.model_validate_json((schema.metadata or {}).get(b"pandas", b""))
        noted = [each.get("field_name") for each in note.columns if each.get("pandas_type") == "categorical"]
    return [field.name for field in schema if pa.types.is_dictionary(field.type) or field.name in noted]


def _counted_index(schema: pa.Schema, n_rows: int) -> dict[str, pl.Series]:
    """pandas stores an index of evenly spaced ids as a note, not as a column."""
    try:
        [index] = _PandasNote.model_validate_json((schema.metadata or {}).get(b"pandas", b"")).index_columns
    except ValueError:
        return {}
    # Other programs pass the note on after they have filtered the rows.
    if not index.step or index.name in schema.names or -((index.start - index.stop) // index.step) != n_rows:
        return {}
    return {index.name: pl.int_range(index.start, index.stop, index.step, eager=True)}


def _is_scalar(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in geoparquet.BINARY or any(is_kind(kind) for is_kind in _SCALAR_KINDS)


def _cells(values: pa.Array) -> pl.Series:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _cells(values.dictionary).gather(pl.Series(values.indices))
    if pa.types.is_integer(kind):
        return pl.Series(values)
    if pa.types.is_floating(kind):
        return pl.Series(values.cast(pa.float32()) if kind == pa.float16() else values).fill_nan(None)
    if pa.types.is_duration(kind):
        return pl.Series(values.cast(pa.int64())) / int(pa.scalar(1, pa.duration("s")).cast(kind).value)
    if kind == pa.uuid():
        return pl.Series(
            [raw and str(UUID(bytes=raw)) for raw in values.storage.to_pylist()], dtype=pl.String
        )
    if kind in geoparquet.BINARY:
        return _unannotated_text(values)
    if pa.types.is_timestamp(kind):
        # The values are in UTC, whichever zone they are shown in.
        values = values.cast(pa.timestamp(kind.unit))
    text = pl.Series(values.cast(pa.large_string()))
    if pa.types.is_decimal(kind):
        # The zeros that fill its scale are no part of an id.
        text = text.str.replace(r"^(0)E-[0-9]+$|\.0+$|(\.[0-9]*[1-9])0+$", "$1$2")
        return with_text(text.cast(pl.Float64), text)
    return text


def _unannotated_text(values: pa.Array) -> pl.Series:
    """Impala, Hive and enumerations store text as mere bytes."""
    with suppress(pa.ArrowInvalid):
        text = pl.Series(values.cast(pa.large_string()))
        if not text.str.contains(r"[\x00-\x08]").any():
            return text
    raise _NotTextError
