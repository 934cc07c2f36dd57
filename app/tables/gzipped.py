import gzip
import io
import zlib

from app.errors import Invalid
from app.tables.limits import check_unpacked

SIGNATURE = b"\x1f\x8b"

_BLOCK_BYTES = 1024**2


def unpack(data: bytes) -> bytes:
    size = _measure(data)
    with gzip.open(io.BytesIO(data)) as file:
        return file.read(size)


def _measure(data: bytes) -> int:
    """A first pass that keeps nothing, so a file past the limit costs no memory."""
    size = line_feeds = returns = 0
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while block := file.read1(_BLOCK_BYTES):
                check_unpacked(size := size + len(block))
                line_feeds += block.count(b"\n")
                if not line_feeds:
                    returns += block.count(b"\r")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        line = (line_feeds or returns) + 1
        fault = "is cut off" if isinstance(error, EOFError) else "turns out to be damaged"
        raise Invalid(
            f"The gzip file {fault} at line {line}. Compress it again, and send it with `--data-binary`.",
            field="file",
            line=line,
        ) from None
    return size
