"""Cut delimited text into records, and records into cells.

polars parses the cells. It would pad a short row and lose count of the lines, so each record is
numbered and measured before it gets there.
"""

import io
import re
from dataclasses import dataclass
from typing import Self

import clevercsv
import polars as pl

from app.errors import Invalid
from app.tables.limits import check_width
from app.tables.schemas import DELIMITERS
from app.tables.table import trimmed

WHITESPACE = DELIMITERS["whitespace"]

_TEXT = pl.col("text")
# `#tag` may be an id; `# tag` is surely a remark.
MARKED = _TEXT.str.contains(r"^\s*[#%]")
REMARK = _TEXT.str.contains(r"^\s*[#%](?:[#%\s]|$)")

_QUOTED = r'"(?:[^"]|"")*"'
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 16_000


def number_lines(text: str) -> pl.DataFrame:
    """The file's `text`, by `line`."""
    data = text.encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (position := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise Invalid(f"Line {line} holds a NUL character. Remove it.", line=line)
    # A line 0 keeps polars from taking a first id such as `x^2` for a compressed stream.
    return pl.read_lines(b"\n" + data, name="text", row_index_name="line").slice(1)


def detect_delimiter(lines: pl.DataFrame) -> str:
    head = lines.head(100 * _SAMPLE_LINES).filter(_TEXT.str.contains(r"\S"))
    unmarked = head.filter(~MARKED)
    sample = (head if unmarked.is_empty() else unmarked)["text"].head(_SAMPLE_LINES)
    # Commas are common within cells; tabs are not.
    candidates = ["\t"] if sample.str.contains(r"\S *\t\s*\S").all() else list(DELIMITERS.values())
    text = sample.str.join("\n").item()[:_SAMPLE_CHARACTERS]
    dialect = clevercsv.Detector().detect(text, delimiters=candidates)
    delimiter = dialect.delimiter if dialect and dialect.delimiter in candidates else candidates[0]
    is_aligned_by_eye = (
        sample.str.count_matches("\t").n_unique() > 1 == sample.str.count_matches(r"\S+").n_unique()
    )
    return WHITESPACE if delimiter == "\t" and is_aligned_by_eye else delimiter


@dataclass(frozen=True)
class Records:
    """`frame` has each record that is not blank: its `line`, its `text`, its `width` in cells, and its
    `extent`, which leaves out empty cells at the end."""

    frame: pl.DataFrame
    separator: str
    has_quotes: bool

    @classmethod
    def cut(cls, lines: pl.DataFrame, delimiter: str) -> Self:
        separator = delimiter
        if delimiter == WHITESPACE:
            separator = "\t"
            lines = lines.with_columns(_TEXT.str.extract_all(rf"{_QUOTED}|[^ \t]+").list.join(separator))
        between = re.escape(separator) if separator == "|" else separator
        # Where no cell starts with a quote, a quote is just a character, as in 5" pipe.
        has_quotes = lines.select((_TEXT.str.contains(f'(?:^|{between}) *"') & ~REMARK).any()).item()
        bare = _TEXT
        if has_quotes:
            lines = _tidy_quotes(_join_broken_cells(lines), between)
            bare = _TEXT.str.replace_all('""', "", literal=True).str.replace_all('"[^"]*"', "x")
        frame = (
            lines.lazy()
            .with_columns(bare=bare)
            .with_columns(filled=pl.col("bare").str.strip_chars_end(f"{separator} \t\xa0"))
            .filter(pl.col("filled") != "")
            .select(
                "line",
                "text",
                width=pl.col("bare").str.count_matches(separator, literal=True) + 1,
                extent=pl.col("filled").str.count_matches(separator, literal=True) + 1,
            )
            .collect()
        )
        return cls(frame, separator, has_quotes)

    def usual_width(self) -> int:
        """That of most records, less the columns that are empty in all of them."""
        unmarked = self.frame.filter(~MARKED)
        records = self.frame if unmarked.is_empty() else unmarked
        usual = pl.col("width") == pl.col("width").mode().max()
        width: int = records.select(pl.col("extent").filter(usual).max()).item()
        check_width(width)
        return width

    def cells(self, records: pl.DataFrame, width: int) -> pl.DataFrame:
        """Parse some of the records, into columns named by their place."""
        text = io.BytesIO()
        # polars takes the width from the first line, so that one is made to measure.
        text.write(self.separator.join("x" * width).encode() + b"\n")
        records.select("text").write_csv(text, include_header=False, quote_style="never")
        cells = pl.read_csv(
            text.getvalue(),
            has_header=False,
            schema={f"column_{place + 1}": pl.String for place in range(width)},
            separator=self.separator,
            quote_char='"' if self.has_quotes else None,
            truncate_ragged_lines=True,
        )
        return pl.DataFrame([trimmed(column) for column in cells.slice(1)])


def _join_broken_cells(lines: pl.DataFrame) -> pl.DataFrame:
    """A line break within quotes does not end the record."""
    is_past_remarks = (~REMARK & (_TEXT != "")).cum_sum() > 0
    quotes = _TEXT.str.count_matches('"', literal=True) * is_past_remarks
    starts_record = lines.select((quotes.cum_sum() - quotes) % 2 == 0).to_series()
    if starts_record.all():
        return lines
    return (
        lines.group_by(record=starts_record.cum_sum(), maintain_order=True)
        .agg(pl.col("line").first(), _TEXT.str.join("\n"))
        .drop("record")
    )


def _tidy_quotes(records: pl.DataFrame, between: str) -> pl.DataFrame:
    """Refuse quotes that do not enclose a whole cell, and drop the spaces around those that do."""
    cell = f'(?: *{_QUOTED} *|[^"{between}]*)'
    is_sound = _TEXT.str.contains(f"^{cell}(?:{between}{cell})*$")
    broken = records.filter(~is_sound & (~REMARK | _TEXT.str.contains("\n")))
    if not broken.is_empty():
        line = broken["line"][0]
        raise Invalid(
            f"Line {line} has a quote that is not closed, or that stands within a cell. "
            'Put the whole cell in quotes, and write a quote within it as "".',
            line=line,
        )
    tidy = pl.when(is_sound).then(_TEXT).otherwise(_TEXT.str.replace_all('"', "", literal=True))
    if records["text"].str.contains(' "|" ').any():
        tidy = tidy.str.replace_all(f" *({_QUOTED}) *", "$1")
    return records.with_columns(tidy)
