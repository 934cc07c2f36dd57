"""Text as numbered lines, for the formats of graphs whose lines are no rows of a table."""

import re
from typing import NamedTuple

from netlasso.errors import Invalid
from netlasso.tables.charsets import decode
from netlasso.tables.schemas import FileFormat, Reading, ReadOptions

_COMMENT = re.compile(r"[#%](?:[#%\s]|$)")


class Line(NamedTuple):
    number: int
    text: str


def read_lines(data: bytes, options: ReadOptions, file_format: FileFormat) -> tuple[list[Line], Reading]:
    text, encoding = decode(data, options.encoding)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Invalid(f"Line {line} holds a NUL character. Remove it.", line=line)
    lines, n_comments = split_lines(text)
    if not lines:
        raise Invalid(f"Read as {encoding}, the file has only comments.", field="file")
    return lines, Reading(format=file_format, encoding=encoding, header=False, skipped_lines=n_comments)


def split_lines(text: str) -> tuple[list[Line], int]:
    """Those that are neither blank nor comments, and the number of comments."""
    stripped = map(str.strip, re.split(r"\r\n?|\n", text))
    filled = [Line(number, line) for number, line in enumerate(stripped, start=1) if line]
    lines = [line for line in filled if not _COMMENT.match(line.text)]
    return lines, len(filled) - len(lines)
