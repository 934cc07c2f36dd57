"""Parquet: typed columns, each spelled as text that reads back as the same value."""

from collections.abc import Callable
from typing import Annotated
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field

from netlasso.errors import Invalid, TooLarge
from netlasso.tables import numbers
from netlasso.tables.formats.cells import clean_cells, clean_names, row_numbers
from netlasso.tables.limits import CELL_BYTES, check_grid, check_unpacked
from netlasso.tables.schemas import Reading, ReadOptions, StoredType
from netlasso.tables.shape import Shape
from netlasso.tables.table import Table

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
# From here on, a float no longer holds every whole number.
_EXACT_BELOW = {16: 2**11, 32: 2**24, 64: 2**53}
_Int64 = Annotated[int, Field(gt=-(2**63), lt=2**63)]


class _NamedRange(BaseModel):
    name: str
    start: _Int64
    stop: _Int64
    step: _Int64


class _PandasNote(BaseModel):
    index_columns: list[_NamedRange]


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    try:
        cells, skipped, stored = _read_cells(data, options)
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
    reading = Reading(
        format="parquet", decimal=options.decimal or ".", skipped_columns=skipped, stored_types=stored
    )
    return Table(cells, row_numbers(cells.height), reading)


def _read_cells(data: bytes, options: ReadOptions) -> tuple[pl.DataFrame, list[str], dict[str, StoredType]]:
    # Arrow aborts the process when asked for a damaged column's metadata, so that is never looked at.
    file = pq.ParquetFile(pa.BufferReader(data))
    metadata, schema = file.metadata, file.schema_arrow
    check_grid(metadata.num_rows, len(schema))
    check_unpacked(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
    index = _counted_index(schema, metadata.num_rows)
    names = dict(zip([*index, *schema.names], clean_names([*index, *schema.names]), strict=True))
    wanted = [field.name for field in schema if _is_scalar(field.type)]
    if not wanted or metadata.num_rows <= 0:
        raise Invalid("The Parquet file has no rows, or no column of numbers, text or dates.", field="file")

    # Left as a dictionary, a long text that fills a column is measured before it is ever copied.
    compact = pq.ParquetFile(pa.BufferReader(data), read_dictionary=wanted)
    columns, size = dict(index), 0
    for name in wanted:
        try:
            cells, size = _read_column(compact, name, _BATCH_ROWS, size, options)
        except OSError:
            # Arrow cannot read delta-encoded text as a dictionary.
            cells, size = _read_column(file, name, _DELTA_BATCH_ROWS, size, options)
        if len(cells) != metadata.num_rows:
            raise pa.ArrowInvalid(f"{name!r} holds {len(cells):,} of {metadata.num_rows:,} rows")
        columns[name] = clean_cells(cells)
    skipped = [cleaned for name, cleaned in names.items() if name not in columns]
    kinds = dict.fromkeys(index, pa.int64()) | dict(zip(schema.names, schema.types, strict=True))
    stored = {
        names[name]: stored_type
        for name, kind in kinds.items()
        for stored_type, is_kind in _STORED_TYPES.items()
        if is_kind(kind)
    }
    return pl.DataFrame({names[name]: cells for name, cells in columns.items()}), skipped, stored


def _read_column(
    file: pq.ParquetFile, name: str, batch_rows: int, size: int, options: ReadOptions
) -> tuple[pl.Series, int]:
    """The cells, and the `size` of all that has been read with them."""
    parts = [pl.Series(dtype=pl.String)]
    for batch in file.iter_batches(batch_rows, columns=[name], use_threads=False):
        batch.validate(full=True)
        parts.append(_spell(batch[name], options))
        size += int(parts[-1].str.len_bytes().fill_null(0).clip(CELL_BYTES).cast(pl.Int64).sum())
        check_unpacked(size)
    return pl.concat(parts).alias(name), size


def _counted_index(schema: pa.Schema, n_rows: int) -> dict[str, pl.Series]:
    """pandas stores an index of evenly spaced ids as a note, not as a column."""
    try:
        [index] = _PandasNote.model_validate_json((schema.metadata or {}).get(b"pandas", b"")).index_columns
    except ValueError:
        return {}
    # Other programs pass the note on after they have filtered the rows.
    if not index.step or index.name in schema.names or -((index.start - index.stop) // index.step) != n_rows:
        return {}
    return {index.name: pl.int_range(index.start, index.stop, index.step, eager=True).cast(pl.String)}


def _is_scalar(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return any(is_kind(kind) for is_kind in _SCALAR_KINDS)


def _spell(values: pa.Array, options: ReadOptions) -> pl.Series:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _spell(values.dictionary, options).gather(pl.Series(values.indices))
    if kind == pa.uuid():
        return pl.Series(
            [raw and str(UUID(bytes=raw)) for raw in values.storage.to_pylist()], dtype=pl.String
        )
    if pa.types.is_duration(kind):
        ticks = pa.scalar(1, pa.duration("s")).cast(kind).value
        return _spell((pl.Series(values.cast(pa.int64())) / ticks).to_arrow(), options)
    if pa.types.is_timestamp(kind):
        # The values are in UTC, whichever zone they are shown in.
        values = values.cast(pa.timestamp(kind.unit))
    text = pl.Series(values.cast(pa.large_string()))
    if pa.types.is_floating(kind):
        text = _spell_floats(pl.Series(values.cast(pa.float64())), text, _EXACT_BELOW[kind.bit_width])
    if options.decimal == "," and (pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        # That option is about text. Under it, 1.234 would be a thousand, but 1.2340 cannot.
        text = (text + "0").zip_with(numbers.is_ambiguous(text), text)
    return text


def _spell_floats(values: pl.Series, text: pl.Series, exact_below: int) -> pl.Series:
    """pandas makes floats of whole numbers with a gap among them, so 7.0 is the id 7."""
    value = pl.lit(values)
    return pl.select(
        pl.when(value.is_nan())
        .then(None)
        .when(value.is_infinite() | (value != value.floor()))
        .then(text)
        .when(value.abs() < exact_below)
        .then(value.cast(pl.Int64, strict=False).cast(pl.String))
        .otherwise(value.cast(pl.String))
    ).to_series()
