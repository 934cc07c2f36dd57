"""Parquet: typed columns, each spelled as text that reads back as the same value."""

from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from app.errors import Invalid
from app.tables import numbers
from app.tables.formats.cells import clean_cells, clean_names, row_numbers
from app.tables.limits import CELL_BYTES, check_grid, check_unpacked
from app.tables.schemas import Reading, ReadOptions
from app.tables.shape import Shape
from app.tables.table import Table

_BATCH_CELLS = 1_000_000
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


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    try:
        cells, skipped = _read_cells(data, options)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise Invalid(
            f"The Parquet file is cut off, damaged or encrypted: {cause}. "
            "Write it again, and send it with `--data-binary`.",
            field="file",
        ) from None
    reading = Reading(format="parquet", decimal=options.decimal or ".", skipped_columns=skipped)
    return Table(cells, row_numbers(cells.height), reading)


def _read_cells(data: bytes, options: ReadOptions) -> tuple[pl.DataFrame, list[str]]:
    file = pq.ParquetFile(pa.BufferReader(data))
    metadata, schema = file.metadata, file.schema_arrow
    check_grid(metadata.num_rows, len(schema))
    check_unpacked(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
    names = dict(zip(schema.names, clean_names(schema.names), strict=True))
    wanted = [field.name for field in schema if _is_scalar(field.type)]

    # Left as a dictionary, a long text that fills a column is measured before it is ever copied.
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=_dictionary_columns(metadata, wanted))
    frames, size = [], 0
    for batch in file.iter_batches(_BATCH_CELLS // max(1, len(wanted)), columns=wanted) if wanted else ():
        batch.validate(full=True)
        columns = [_spell(batch[name], options).alias(names[name]) for name in wanted]
        for column in columns:
            size += int(column.str.len_bytes().fill_null(0).clip(CELL_BYTES).cast(pl.Int64).sum())
        check_unpacked(size)
        frames.append(pl.DataFrame([clean_cells(column) for column in columns]))
    n_rows = sum(frame.height for frame in frames)
    if not n_rows:
        raise Invalid("The Parquet file has no rows, or no column of numbers, text or dates.", field="file")
    if n_rows != metadata.num_rows:
        raise pa.ArrowInvalid(f"it holds {n_rows:,} of its {metadata.num_rows:,} rows")
    kept = set(wanted)
    return pl.concat(frames), [cleaned for name, cleaned in names.items() if name not in kept]


def _is_scalar(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return any(is_kind(kind) for is_kind in _SCALAR_KINDS)


def _dictionary_columns(metadata: pq.FileMetaData, wanted: list[str]) -> list[str]:
    """Those with a dictionary, unless they go on in an encoding that Arrow cannot add to one."""
    encodings: dict[str, set[str]] = {name: set() for name in wanted}
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            encodings.get(chunk.path_in_schema, set()).update(chunk.encodings)
    used = {name: " ".join(each) for name, each in encodings.items()}
    return [name for name in wanted if "DICTIONARY" in used[name] and "DELTA" not in used[name]]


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
