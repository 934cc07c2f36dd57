"""Writes one result. Large tables are copied, and all that is small goes in one closing statement."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import polars as pl
import sqlalchemy as sa

from app import chunks
from app.db import binary_cursor
from app.results import binary_copy, store
from app.results.blocks import Block
from app.tables.design_encoding import Encoding

# Up to here, JSON in a statement that is sent anyway costs less than a COPY.
_SMALL_CELLS = 2000
# What Postgres adds to a row: its header, and its entry in the primary key.
_ROW_OVERHEAD_BYTES = 64
_TABLES = (store.nodes, store.rows, store.clusters, store.steps)

_Item = TypeVar("_Item")
_Made = TypeVar("_Made")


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
    n_rows: int
    rows: memoryview


class Writer:
    """`sent` is told the number of rows in each batch that is copied, and may raise to stop."""

    def __init__(self, connection: sa.Connection, sent: Callable[[int], None]) -> None:
        self._cursor, self._sent = binary_cursor(connection), sent
        [(self.result_id,)] = self._cursor.execute(f"SELECT nextval('{store.result_ids.name}')").fetchall()
        self._bytes = 0
        self._small_tables = dict.fromkeys((table.name for table in _TABLES), "[]")
        self._small_blocks: dict[str, Block] = {}

    def write_rows(self, table: sa.Table, frame: pl.DataFrame) -> None:
        """Into the table's columns of the same names."""
        width = _width(frame)
        self._bytes += int(frame.estimated_size()) + _ROW_OVERHEAD_BYTES * len(frame)
        if len(frame) * width <= _SMALL_CELLS:
            self._small_tables[table.name] = frame.write_json()
            return
        frame = frame.with_columns(result_id=pl.lit(self.result_id, pl.Int64))
        names = ", ".join(f'"{name}"' for name in frame.columns)
        # A COPY to each batch: within one, the driver would hold rows back while the next batch is encoded.
        for n_rows, rows in _ahead(_encoded, frame.iter_slices(store.batch_rows(width))):
            with self._cursor.copy(f"COPY {table.name} ({names}) FROM STDIN (FORMAT BINARY)") as copy:
                for part in (binary_copy.HEADER, rows, binary_copy.TRAILER):
                    copy.write(part)
            self._sent(n_rows)

    def write_blocks(self, table: sa.Table, frame: pl.DataFrame) -> None:
        width, key = _width(frame), store.key_of(table).name
        if len(frame) * width <= _SMALL_CELLS:
            block = self._small_blocks[table.name] = Block.of(frame, key, is_last=True)
            self._bytes += len(block.arrow)
            return
        size = store.batch_rows(width)

        def block_at(start: int) -> Block:
            return Block.of(frame.slice(start, size), key, is_last=start + size >= len(frame))

        for block in _ahead(block_at, range(0, len(frame), size)):
            statement = f"INSERT INTO {_BLOCK_COLUMNS} VALUES (%s, %s, %s, %s, %b)"
            self._cursor.execute(statement, (self.result_id, table.name, *block))
            self._bytes += len(block.arrow)
            self._sent(0)

    def write_chunks(self, of_steps: Iterator[tuple[int, chunks.Chunk]]) -> None:
        if (first := next(of_steps, None)) is None:
            return
        columns = f"{store.result_chunks.name} (result_id, step, part, position, parquet)"
        with self._cursor.copy(f"COPY {columns} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "int4", "text", "int4", "bytea"])
            for step, chunk in chain([first], of_steps):
                copy.write_row((self.result_id, step, *chunk))
                self._bytes += len(chunk.parquet)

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


def _width(frame: pl.DataFrame) -> int:
    return sum(dtype.size if isinstance(dtype, pl.Array) else 1 for dtype in frame.dtypes)


def _encoded(batch: pl.DataFrame) -> _Batch:
    return _Batch(len(batch), binary_copy.encode(batch))


def _ahead(make: Callable[[_Item], _Made], items: Iterable[_Item]) -> Iterator[_Made]:
    """`map`, with the next one being made on a thread while Postgres takes this one."""
    with ThreadPoolExecutor(1) as pool:
        futures = (pool.submit(make, item) for item in items)
        for future, _ in pairwise(chain(futures, [None])):
            assert future is not None
            yield future.result()
