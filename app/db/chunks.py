"""Frames as chunks of Parquet, each of which fits a `bytea`. A tiny chunk is an Arrow stream instead."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import polars as pl

from netlasso.threads import map_parts

# Far below the 1 GB that a bytea holds, and large enough to compress well.
CHUNK_BYTES = 16 * 1024**2
# Reading any Parquet takes a third of a millisecond, and a tiny Arrow stream a thirtieth of that.
_TINY_ROWS, _TINY_BYTES = 1000, 32 * 1024


class Chunk(NamedTuple):
    part: str
    position: int
    content: bytes | memoryview


def split(parts: Mapping[str, pl.DataFrame]) -> Iterator[Chunk]:
    """The next chunks are encoded while the caller writes one."""
    n_rows = sum(frame.height for frame in parts.values())
    return map_parts(lambda piece: _encode(*piece), _pieces(parts), n_rows)


def _pieces(parts: Mapping[str, pl.DataFrame]) -> Iterator[tuple[str, int, pl.DataFrame]]:
    for part, frame in parts.items():
        rows_per_chunk = max(1, int(CHUNK_BYTES * frame.height // (frame.estimated_size() + 1)))
        for position, start in enumerate(range(0, max(frame.height, 1), rows_per_chunk)):
            yield part, position, frame.slice(start, rows_per_chunk)


def _encode(part: str, position: int, frame: pl.DataFrame) -> Chunk:
    if frame.height <= _TINY_ROWS and frame.estimated_size() <= _TINY_BYTES:
        return Chunk(part, position, frame.write_ipc_stream(None, compression="lz4").getbuffer())
    parquet = io.BytesIO()
    frame.write_parquet(parquet, compression="lz4", statistics=False)
    return Chunk(part, position, parquet.getbuffer())


def join(chunks: Iterable[tuple[str, bytes]]) -> dict[str, pl.DataFrame]:
    """The frames, from each chunk's part and content in the order of position."""
    frames = defaultdict(list)
    for part, content in chunks:
        frames[part].append(
            pl.read_parquet(content) if content[:4] == b"PAR1" else pl.read_ipc_stream(content)
        )
    return {part: pl.concat(pieces, rechunk=True) for part, pieces in frames.items()}
