"""Cut delimited text into records, and records into cells.

polars parses the cells. It would pad a short row and lose count of the lines, so each record is
numbered and measured before it gets there.
"""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import clevercsv
import polars as pl

from netlasso.errors import Invalid
from netlasso.tables import notes
from netlasso.tables.limits import check_width
from netlasso.tables.schemas import DELIMITERS
from netlasso.tables.table import trimmed
from netlasso.threads import map_blocks

WHITESPACE = DELIMITERS["whitespace"]

_TEXT = pl.col("text")
# `#tag` may be an id; `# tag` is surely a remark.
_MARKED = _TEXT.str.contains(r"^\s*[#%]")
_REMARK = _TEXT.str.contains(r"^\s*[#%](?:[#%\s]|$)")

_QUOTED = r'"(?:[^"]|"")*"'
_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 16_000
_ASCII_SPACES = " \t\v\f"


def number_lines(blocks: Iterable[str]) -> list[pl.DataFrame]:
    """The `text` of each block, by its `line` in the file."""
    numbered, first = [], 1
    for lines, has_nul in map_blocks(_split_lines, blocks):
        numbered.append(lines.with_row_index("line", first))
        if has_nul:
            line = first + lines["text"].str.contains("\0", literal=True).arg_true()[0]
            raise Invalid(f"Line {line} holds a NUL character. Remove it.", line=line)
        first += lines.height
    return numbered


def _split_lines(block: str) -> tuple[pl.DataFrame, bool]:
    # An empty first line keeps polars from taking an id such as `x^2` for a compressed stream.
    return pl.read_lines(f"\n{block}".encode(), name="text").slice(1), "\0" in block


def detect_delimiter(lines: pl.DataFrame) -> str:
    head = lines.head(100 * _SAMPLE_LINES).filter(_TEXT.str.contains(r"\S"))
    unmarked = head.filter(~_MARKED)
    sample = (head if unmarked.is_empty() else unmarked)["text"]
    # Notes below a short table could outvote its rows.
    is_note = sample.str.strip_chars_start('"').str.contains(notes.LABEL)
    ends_table = is_note & (sample.str.contains(r"[,;\t|]") & ~is_note).cum_sum().ge(2)
    sample = sample.filter(~ends_table.cum_max()).head(_SAMPLE_LINES)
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
    """`blocks` have each record that is not blank: its `line`, its `text`, its `width` in cells, its
    `extent`, which leaves out empty cells at the end, and whether it is `marked` or a `remark`."""

    blocks: list[pl.DataFrame]
    separator: str
    has_quotes: bool

    @classmethod
    def cut(cls, blocks: list[pl.DataFrame], delimiter: str, data: bytes) -> Self:
        """Takes the blocks of lines out of their list. A sign that is not in `data` is not looked for."""
        separator = delimiter
        if delimiter == WHITESPACE:
            separator = "\t"
            blocks = map_blocks(_part_by_tabs, _drain(blocks))
        between = re.escape(separator) if separator == "|" else separator
        has_quotes = b'"' in data and any(map_blocks(lambda lines: _has_quoted_cell(lines, between), blocks))
        if has_quotes:
            blocks = map_blocks(lambda lines: _tidy_quotes(lines, between), _join_broken_cells(blocks))
        marked = _MARKED if b"#" in data or b"%" in data else pl.lit(False)
        measured = map_blocks(lambda lines: _measure(lines, separator, has_quotes, marked), _drain(blocks))
        return cls(measured, separator, has_quotes)

    def __len__(self) -> int:
        return sum(block.height for block in self.blocks)

    def drain(self) -> Iterator[pl.DataFrame]:
        return _drain(self.blocks)

    def usual_width(self) -> int:
        """That of most records, less the columns that are empty in all of them."""
        tally = pl.concat(map_blocks(_tally, self.blocks))
        unmarked = tally.filter(~pl.col("marked"))
        kinds = (tally if unmarked.is_empty() else unmarked).group_by("width")
        _, _, width = max(kinds.agg(pl.sum("n"), pl.max("extent")).select("n", "width", "extent").rows())
        check_width(width)
        return int(width)

    def cells(self, records: pl.DataFrame, width: int) -> pl.DataFrame:
        """Parse some of the records, into columns named by their place."""
        buffer = io.BytesIO()
        # polars takes the width from the first line, so that one is made to measure.
        buffer.write(self.separator.join("x" * width).encode() + b"\n")
        records.select("text").write_csv(buffer, include_header=False, quote_style="never")
        text = buffer.getvalue()
        cells = pl.read_csv(
            text,
            has_header=False,
            schema={f"column_{place + 1}": pl.String for place in range(width)},
            separator=self.separator,
            quote_char='"' if self.has_quotes else None,
            truncate_ragged_lines=True,
        ).slice(1)
        padding = _ASCII_SPACES.replace(self.separator, "").encode() + b'"'
        if text.isascii() and not any(character in text for character in padding):
            return cells
        return pl.DataFrame([trimmed(column) for column in cells])


def _drain(blocks: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each block is freed as soon as the next step is done with it."""
    while blocks:
        yield blocks.pop(0)


def _part_by_tabs(lines: pl.DataFrame) -> pl.DataFrame:
    if not lines["text"].str.contains('"|^[ \t]|[ \t]$|[ \t]{2}').any():
        return lines.with_columns(_TEXT.str.replace_all(" ", "\t", literal=True))
    return lines.with_columns(_TEXT.str.extract_all(rf"{_QUOTED}|[^ \t]+").list.join("\t"))


def _has_quoted_cell(lines: pl.DataFrame, between: str) -> bool:
    """Where no cell starts with a quote, a quote is just a character, as in 5" pipe."""
    starts_cell = _TEXT.str.contains(f'(?:^|{between}) *"') & ~_REMARK
    return bool(lines.select(starts_cell.any()).item())


def _measure(records: pl.DataFrame, separator: str, has_quotes: bool, marked: pl.Expr) -> pl.DataFrame:
    bare = _TEXT
    quotes_hide_nothing = f'^(?:[^"]|"[^"{separator}]+"(?:[{separator}]|$))*$'
    if has_quotes and not records["text"].str.contains(quotes_hide_nothing).all():
        bare = _TEXT.str.replace_all('""', "", literal=True).str.replace_all('"[^"]*"', "x")
    frame = records.with_columns(bare=bare, marked=marked).with_columns(
        width=pl.col("bare").str.count_matches(separator, literal=True) + 1
    )
    extent = pl.col("width")
    blank = f"{separator} \t\xa0"
    if frame["bare"].str.contains(f"(?:^|[{blank}])$").any():
        frame = frame.with_columns(pl.col("bare").str.strip_chars_end(blank)).filter(pl.col("bare") != "")
        extent = pl.col("bare").str.count_matches(separator, literal=True) + 1
    remark = _REMARK if frame["marked"].any() else pl.col("marked")
    return frame.select("line", "text", "width", "marked", extent=extent, remark=remark)


def _tally(records: pl.DataFrame) -> pl.DataFrame:
    """The number of records and their largest extent, for each width. Lone prose counts as a comment."""
    if records["width"].min() == 1:
        is_prose = (pl.col("width") == 1) & _TEXT.str.contains(r"\p{L}\S* ")
        records = records.with_columns(pl.col("marked") | is_prose)
    if records["width"].min() == records["width"].max() and not records["marked"].any():
        return records.select(pl.first("marked", "width"), pl.max("extent"), n=pl.len()).head(records.height)
    return records.group_by("marked", "width").agg(pl.max("extent"), n=pl.len())


def _join_broken_cells(blocks: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A line break within quotes does not end the record, and nor does the end of a block."""
    has_begun = False
    unfinished: list[pl.DataFrame] = []
    for lines in _drain(blocks):
        is_past_remarks = pl.lit(True) if has_begun else (~_REMARK & (_TEXT != "")).cum_sum() > 0
        has_begun = has_begun or lines.select(is_past_remarks.last()).item()
        quotes = _TEXT.str.count_matches('"', literal=True) * is_past_remarks
        lines = lines.with_columns(ends_record=(quotes.cum_sum() + bool(unfinished)) % 2 == 0)
        ends = lines["ends_record"].arg_true()
        n_finished = ends[-1] + 1 if len(ends) else 0
        if n_finished:
            yield _join_lines(pl.concat([*unfinished, lines.head(n_finished)]))
            unfinished = []
        if n_finished < lines.height:
            unfinished.append(lines.slice(n_finished))
    if unfinished:
        yield _join_lines(pl.concat(unfinished))


def _join_lines(lines: pl.DataFrame) -> pl.DataFrame:
    ends_record = lines["ends_record"]
    if ends_record.all():
        return lines.drop("ends_record")
    return (
        lines.group_by(record=ends_record.cum_sum() - ends_record, maintain_order=True)
        .agg(pl.col("line").first(), _TEXT.str.join("\n"))
        .drop("record")
    )


def _tidy_quotes(records: pl.DataFrame, between: str) -> pl.DataFrame:
    """Refuse quotes that do not enclose a whole cell, and drop the spaces around those that do."""
    cell = f'(?: *{_QUOTED} *|[^"{between}]*)'
    is_sound = _TEXT.str.contains(f"^{cell}(?:{between}{cell})*$")
    unsound = records.filter(~is_sound)
    broken = unsound.filter(~_REMARK | _TEXT.str.contains("\n"))
    if not broken.is_empty():
        line = broken["line"][0]
        raise Invalid(
            f"Line {line} has a quote that is not closed, or that stands within a cell. "
            'Put the whole cell in quotes, and write a quote within it as "".',
            line=line,
        )
    tidy = _TEXT
    if not unsound.is_empty():
        tidy = pl.when(is_sound).then(_TEXT).otherwise(_TEXT.str.replace_all('"', "", literal=True))
    if records["text"].str.contains(' "|" ').any():
        tidy = tidy.str.replace_all(f" *({_QUOTED}) *", "$1")
    return records.with_columns(tidy)
