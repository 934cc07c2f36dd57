"""Writes one result. Large tables are copied, and all that is small goes in one closing statement."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, starmap, zip_longest
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from app.db import binary_cursor, chunks
from app.results import binary_copy, store
from app.results.blocks import Block
from netlasso.design.encoding import Encoding
from netlasso.threads import map_ahead

# Up to here, JSON in a statement that is sent anyway costs less than a COPY.
_SMALL_CELLS = 2000
# What Postgres adds to a row: its header, padding, and its entry in the primary key.
_ROW_OVERHEAD_BYTES = 88
_TABLES = (store.nodes, store.rows, store.clusters, store.steps)
_PIECES_AHEAD = 4


def _from_json(table: sa.Table) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.c if column.name != "result_id")
    return (
        f"into_{table.name} AS (INSERT INTO {table.name} (result_id, {names}) SELECT %(result_id)s, {names} "
        f"FROM json_populate_recordset(NULL::{table.name}, %({table.name})s))"
    )


_BLOCK_COLUMNS = f"{store.blocks.name} (result_id, list, last_key, is_last, arrow)"
_CLOSE = f"""
WITH {", ".join(map(_from_json, _TABLES))},
into_blocks AS (
    INSERT INTO {_BLOCK_COLUMNS} SELECT %(result_id)s, list, last_key, true, arrow
    FROM unnest(%(lists)s::text[], %(last_keys)s::text[], %(arrows)b::bytea[]) AS block(list, last_key, arrow)
)
INSERT INTO {store.results.name} (id, bytes, terms, classes)
VALUES (%(result_id)s, %(bytes)s, %(terms)s, %(classes)s)
"""


class _Batch(NamedTuple):
    table: sa.Table
    frame: pl.DataFrame
    rows: memoryview


class _ListBlock(NamedTuple):
    table: sa.Table
    block: Block


_Piece = _Batch | _ListBlock


class Writer:
    """`sent` is told the number of table rows in each piece that is sent, and may raise to stop."""

    def __init__(self, connection: sa.Connection, sent: Callable[[int], None]) -> None:
        self._cursor, self._sent = binary_cursor(connection), sent
        [(self.result_id,)] = self._cursor.execute(f"SELECT nextval('{store.result_ids.name}')").fetchall()
        self._bytes = 0
        self._small_tables = dict.fromkeys((table.name for table in _TABLES), "[]")
        self._small_blocks: dict[str, Block] = {}

    def write(self, tables: Mapping[sa.Table, pl.DataFrame], lists: Mapping[sa.Table, pl.DataFrame]) -> None:
        """`tables` go into the columns of the same names, and `lists` into blocks."""
        plans = [*starmap(self._plan_rows, tables.items()), *starmap(self._plan_blocks, lists.items())]
        # Rows keep Postgres busy and blocks this process, so they take turns.
        for piece in _ahead(filter(None, chain.from_iterable(zip_longest(*plans)))):
            if isinstance(piece, _Batch):
                self._copy(piece)
            else:
                self._insert(piece)

    def write_chunks(self, of_steps: Iterator[tuple[int, chunks.Chunk]]) -> None:
        if (first := next(of_steps, None)) is None:
            return
        columns = f"{store.result_chunks.name} (result_id, step, part, position, content)"
        with self._cursor.copy(f"COPY {columns} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "int4", "text", "int4", "bytea"])
            for step, chunk in chain([first], of_steps):
                copy.write_row((self.result_id, step, *chunk))
                self._bytes += len(chunk.content)

    def close(self, encoding: Encoding) -> int:
        """Returns the id of the result."""
        keys, classes = encoding.coefficient_keys, encoding.modeled_classes
        values = self._small_tables | {
            "result_id": self.result_id,
            "lists": list(self._small_blocks),
            "last_keys": [block.last_key for block in self._small_blocks.values()],
            "arrows": [block.arrow for block in self._small_blocks.values()],
            "bytes": self._bytes,
            "terms": keys if classes is None else keys * len(classes),
            "classes": None if classes is None else [name for name in classes for _ in keys],
        }
        with self._cursor:
            self._cursor.execute(_CLOSE, values, prepare=True)
        return int(self.result_id)

    def _plan_rows(self, table: sa.Table, frame: pl.DataFrame) -> list[Callable[[], _Piece]]:
        width = _width(frame)
        self._bytes += int(frame.estimated_size()) + _ROW_OVERHEAD_BYTES * len(frame)
        if len(frame) * width <= _SMALL_CELLS:
            self._small_tables[table.name] = frame.write_json()
            return []

        def encoded(batch: pl.DataFrame) -> _Batch:
            batch = batch.with_columns(result_id=pl.lit(self.result_id, pl.Int64))
            return _Batch(table, batch, binary_copy.encode(batch))

        return [partial(encoded, batch) for batch in frame.iter_slices(store.batch_rows(width))]

    def _plan_blocks(self, table: sa.Table, frame: pl.DataFrame) -> list[Callable[[], _Piece]]:
        width, key = _width(frame), store.key_of(table).name
        if len(frame) * width <= _SMALL_CELLS:
            block = self._small_blocks[table.name] = Block.of(frame, key, is_last=True)
            self._bytes += len(block.arrow)
            return []
        size = store.batch_rows(width)

        def block_at(start: int) -> _ListBlock:
            return _ListBlock(
                table, Block.of(frame.slice(start, size), key, is_last=start + size >= len(frame))
            )

        return [partial(block_at, start) for start in range(0, len(frame), size)]

    def _copy(self, batch: _Batch) -> None:
        """A COPY to each batch: within one, the driver would hold rows back until it is given more."""
        names = ", ".join(f'"{name}"' for name in batch.frame.columns)
        with self._cursor.copy(f"COPY {batch.table.name} ({names}) FROM STDIN (FORMAT BINARY)") as copy:
            for part in (binary_copy.HEADER, batch.rows, binary_copy.TRAILER):
                copy.write(part)
        self._sent(len(batch.frame))

    def _insert(self, piece: _ListBlock) -> None:
        statement = f"INSERT INTO {_BLOCK_COLUMNS} VALUES (%s, %s, %s, %s, %b)"
        self._cursor.execute(statement, (self.result_id, piece.table.name, *piece.block))
        self._bytes += len(piece.block.arrow)
        self._sent(0)


def _width(frame: pl.DataFrame) -> int:
    return sum(dtype.size if isinstance(dtype, pl.Array) else 1 for dtype in frame.dtypes)


def _ahead(makers: Iterable[Callable[[], _Piece]]) -> Iterator[_Piece]:
    """The next pieces are made on a thread while Postgres takes this one."""
    with ThreadPoolExecutor(1) as pool:
        yield from map_ahead(pool, operator.call, makers, _PIECES_AHEAD)
