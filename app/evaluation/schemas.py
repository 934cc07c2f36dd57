"""The options of `evaluate`."""

from pydantic import Field

from netlasso.tables.schemas import ReadOptions


class EvaluateOptions(ReadOptions):
    period: str | None = Field(
        None,
        description="The column of dates or numbers for `by_period`. By default the model's time, "
        "else the table's only column of dates.",
    )
    all_new: bool = Field(False, description="Score every row, even one that looks like a training row.")
    rows: bool = Field(False, description="Add each row's error, by which models are compared.")
