from collections.abc import Iterator, Sequence
from typing import BinaryIO

from app.datasets import store
from app.datasets.schemas import Dataset, DatasetReport
from app.db import transaction
from app.uploads.schemas import UploadOptions
from netlasso.errors import Invalid
from netlasso.tables import totals
from netlasso.tables.read import read_table
from netlasso.tables.schemas import ColumnSummary
from netlasso.tables.table import Table
from netlasso.threads import map_parts


def create(file: BinaryIO, options: UploadOptions) -> Dataset:
    table = read_table(file.read(), options)
    summaries = list(map_parts(table.summary, table.columns, table.n_rows))
    report = DatasetReport(read=table.reading, warnings=list(_warnings(table, summaries)))
    with transaction() as connection:
        return store.insert(connection, options.name, table, summaries, report)


def _warnings(table: Table, summaries: Sequence[ColumnSummary]) -> Iterator[str]:
    """A bad cell stops only the jobs that use its column, but is worth knowing about now."""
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
