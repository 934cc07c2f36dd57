"""What a table holds, as told to whoever has just handed it over."""

from collections.abc import Iterator, Sequence

from netlasso.errors import Invalid
from netlasso.tables import totals
from netlasso.tables.schemas import ColumnSummary
from netlasso.tables.table import Table
from netlasso.threads import map_parts


def describe(table: Table) -> tuple[list[ColumnSummary], list[str]]:
    """Its columns, and warnings."""
    summaries = list(map_parts(table.summary, table.columns, table.n_rows))
    return summaries, [*table.warnings, *_warnings(table, summaries)]


def _warnings(table: Table, summaries: Sequence[ColumnSummary]) -> Iterator[str]:
    """A bad cell stops only the fits that use its column, but is worth knowing about now."""
    for summary in summaries:
        try:
            if summary.type == "date":
                table.days(summary.name, table.date_form(summary.name))
            elif summary.invalid:
                table.numbers(summary.name)
        except Invalid as error:
            yield error.detail
    if totals.is_announced(table):
        yield f"Line {table.line(-1)} was read as data. If it is a row of totals, remove it."
