"""From bytes to text."""

import io
import re
from collections.abc import Iterator

import chardet
from chardet.registry import lookup_encoding

from netlasso.errors import Invalid, quoted

BLOCK_CHARACTERS = 2 * 1024**2

_ADVICE = "Pass `encoding`, or save the table as CSV in UTF-8."
_SAMPLE_BYTES = 128 * 1024
_WORD_BEYOND_ASCII = re.compile(rb"[@-~]{0,20}[\x80-\xff][@-\xff]*")


def decode(data: bytes, given: str | None) -> tuple[str, str]:
    """The file's text, and the name of its encoding."""
    encoding = choose_encoding(data, given)
    return _decode_as(data, encoding).removeprefix("\ufeff"), encoding


def decode_in_blocks(data: bytes, encoding: str) -> Iterator[str]:
    """Blocks of whole lines, with a line feed for every kind of line end."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding)
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        while block := text.read(BLOCK_CHARACTERS):
            yield block + text.readline()
    except UnicodeError:
        _decode_as(data, encoding)  # Names the line.
        raise


def choose_encoding(data: bytes, given: str | None) -> str:
    if given is not None:
        # UTF-7 can spell half a character.
        if (known := lookup_encoding(given)) in (None, "utf-7"):
            raise Invalid(f"{quoted([given])} is unknown. Name one like `windows-1250`.", field="encoding")
        return str(known)
    guesses = chardet.detect_all(
        _sample(data), ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB
    )
    best = max(guesses, key=_plausibility)
    if best["encoding"] is None:
        raise Invalid(f"This file is not text. {_ADVICE}", field="file")
    return best["encoding"].lower()


def _plausibility(guess: chardet.DetectionDict) -> float:
    """A few accents fit many encodings, so another must fit far better than the commonest."""
    return 4 * guess["confidence"] + 0.003 if guess["encoding"] == "Windows-1252" else guess["confidence"]


def _sample(data: bytes) -> bytes:
    """The first words beyond ASCII. chardet judges prose, and a table's numbers would drown them."""
    for start in range(0, len(data), _SAMPLE_BYTES):
        if not data[start : start + _SAMPLE_BYTES].isascii():
            block = data[start : data.find(b"\n", start + _SAMPLE_BYTES) + 1 or None]
            return block if b"\0" in block else b" ".join([*_WORD_BEYOND_ASCII.findall(block), b""])
    return data[:_SAMPLE_BYTES]


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Invalid(f"Line {line} is not valid {encoding}. {_ADVICE}", line=line) from None
