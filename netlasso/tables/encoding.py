"""From bytes to text."""

import codecs
import io
from collections.abc import Iterator

import chardet

from netlasso.errors import Invalid

BLOCK_CHARACTERS = 2 * 1024**2

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_MEND = "Save the table as CSV in UTF-8."
_SAMPLE_BYTES = 1024**2


def decode(data: bytes) -> tuple[str, str]:
    """The file's text, and the name of its encoding."""
    encoding = detect_encoding(data)
    return _decode_as(data, encoding), encoding.lower()


def decode_in_blocks(data: bytes, encoding: str) -> Iterator[str]:
    """Blocks of whole lines, with a line feed for every kind of line end."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding)
    try:
        while block := text.read(BLOCK_CHARACTERS):
            yield block + text.readline()
    except UnicodeError:
        _decode_as(data, encoding)  # Names the line.
        raise


def detect_encoding(data: bytes) -> str:
    evidence = _evidence(data)
    found = chardet.detect(evidence, max_bytes=len(evidence) or 1, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise Invalid(f"This file is not text. {_MEND}", field="file")
    return found["encoding"]


def _evidence(data: bytes) -> bytes:
    """Of a long file that is valid UTF-8 throughout, the start and a piece beyond ASCII tell all."""
    if len(data) <= _SAMPLE_BYTES or b"\0" in data:
        return data
    if data.isascii():
        return data[:_SAMPLE_BYTES]
    pieces = (data[start : start + _SAMPLE_BYTES] for start in range(0, len(data), _SAMPLE_BYTES))
    texts = codecs.iterdecode(pieces, "utf-8")
    sample = ""
    try:
        for text in texts:
            if not sample or (sample.isascii() and not text.isascii()):
                sample += text
    except UnicodeDecodeError:
        return data
    return sample.encode()


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(f"Line {line} is not valid {encoding}. {_MEND}", line=line) from None
