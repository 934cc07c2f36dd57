"""Named frames in a table of chunks, each of which is Parquet and fits a `bytea`.

Such a table has the columns of an owner's id, `part`, `position` and `content`, in that order.
"""

import io
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from uuid import UUID

import polars as pl
import sqlalchemy as sa

from app.db import binary_cursor
from netlasso.threads import map_parts

# Far below the 1 GB that a bytea holds, and large enough to compress well.
CHUNK_BYTES = 16 * 1024**2


def write(
    connection: sa.Connection,
    table: sa.Table,
    owner: UUID | int,
    parts: Iterable[tuple[str, pl.DataFrame]],
    n_rows: int,
) -> int:
    """Returns their bytes. Where parts have about `n_rows` each and that is many, threads encode ahead."""
    statement, n_bytes = f"COPY {table.name} ({', '.join(table.c.keys())}) FROM STDIN (FORMAT BINARY)", 0
    with binary_cursor(connection) as cursor, cursor.copy(statement) as copy:
        copy.set_types(["uuid" if isinstance(owner, UUID) else "int8", "text", "int4", "bytea"])
        for part, position, content in map_parts(lambda each: _encode(*each), _split(parts), n_rows):
            copy.write_row((owner, part, position, content))
            n_bytes += len(content)
    return n_bytes


def fetch(
    connection: sa.Connection, table: sa.Table, owner: UUID | int, parts: Collection[str]
) -> list[tuple[str, bytes]]:
    """The chunks of those of the parts that there are. Give the connection back before you `join` them."""
    where = f"{table.c[0].name} = %s AND part = ANY(%s)"
    with binary_cursor(connection) as cursor:
        query = f"SELECT part, content FROM {table.name} WHERE {where} ORDER BY position"
        # Row by row, since `fetchall` would hold the GIL while it copies them all.
        return list(cursor.execute(query, (owner, list(parts))))


def join(chunks: Iterable[tuple[str, bytes]]) -> dict[str, pl.DataFrame]:
    """From each chunk's part and content, in order. Small ones of format 1 are Arrow streams."""
    frames = defaultdict(list)
    for part, content in chunks:
        frames[part].append(
            pl.read_parquet(content) if content[:4] == b"PAR1" else pl.read_ipc_stream(content)
        )
    return {part: pl.concat(pieces, rechunk=True) for part, pieces in frames.items()}


def _split(parts: Iterable[tuple[str, pl.DataFrame]]) -> Iterator[tuple[str, int, pl.DataFrame]]:
    for part, frame in parts:
        rows_per_chunk = max(1, int(CHUNK_BYTES * frame.height // (frame.estimated_size() + 1)))
        for position, start in enumerate(range(0, max(frame.height, 1), rows_per_chunk)):
            yield part, position, frame.slice(start, rows_per_chunk)


def _encode(part: str, position: int, frame: pl.DataFrame) -> tuple[str, int, memoryview]:
    parquet = io.BytesIO()
    frame.write_parquet(parquet, compression="lz4", statistics=False)
    return part, position, parquet.getbuffer()
