import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress

from netlasso.errors import Invalid
from netlasso.tables.limits import check_unpacked

SIGNATURE = b"\x1f\x8b"

_BLOCK_BYTES = 1024**2
_FAULTS = (EOFError, gzip.BadGzipFile, zlib.error)


def unpack(data: bytes) -> bytes:
    size = 0
    try:
        # A first pass that keeps nothing, so a file past the limit costs no memory.
        for block in _blocks(data):
            check_unpacked(size := size + len(block))
    except _FAULTS as error:
        line = _last_line(data)
        fault = "is cut off" if isinstance(error, EOFError) else "turns out to be damaged"
        raise Invalid(
            f"The gzip file {fault} at line {line}. Compress it again, and send it with `--data-binary`.",
            field="file",
            line=line,
        ) from None
    with gzip.open(io.BytesIO(data)) as file:
        return file.read(size)


def _blocks(data: bytes) -> Iterator[bytes]:
    with gzip.open(io.BytesIO(data)) as file:
        while block := file.read1(_BLOCK_BYTES):
            yield block


def _last_line(data: bytes) -> int:
    line_feeds = returns = 0
    with suppress(*_FAULTS):
        for block in _blocks(data):
            line_feeds += block.count(b"\n")
            returns += block.count(b"\r")
    return (line_feeds or returns) + 1
