"""How a model did on new labels. The client shares these, so they need only pydantic."""

from typing import Any, Literal

from pydantic import BaseModel, Field

PeriodLength = Literal["hour", "day", "week", "month", "quarter", "year", "number"]


class Errors(BaseModel):
    """Null where a figure does not apply to the target."""

    n_rows: int = Field(description="The rows that were scored.")
    score: float | None = Field(description="By `metric`, in the fitted units. Lower is better.")
    mean_absolute_error: float | None = Field(None, description="In the target's units.")
    median_absolute_percentage_error: float | None = Field(
        None, description="In percent of the label, among labels other than 0."
    )
    accuracy: float | None = Field(None, description="For classes, the share that were right.")


class Figures(Errors):
    bias: float | None = Field(
        description="The mean of prediction less label, in the fitted units. For two classes, the later "
        "one's predicted share less its true one."
    )
    coverage: float | None = Field(description="The share of labels within their `interval`.")


class PeriodFigures(Figures):
    period: str | None = Field(description="Null for rows without a time.", examples=["2015-03"])


class RegionFigures(Figures):
    region: int | None = Field(description="Null for rows in no region.")


class TargetFigures(Figures):
    target: str


class LeftOut(BaseModel):
    """Rows that were not scored, each counted under the first reason that applies."""

    unlabeled: int = Field(description="Without a label, or with a weight or an exposure of 0.")
    trained_on: int = Field(description="With the node or place, the values and the label of a fitted row.")
    outside_label_range: int = Field(description="With a wild label, such as the fit left out.")
    no_prediction: int


class Drift(BaseModel):
    column: str
    drifted: bool = Field(description="Whether `distance` is both sizable and beyond chance.")
    distance: float = Field(description="From 0 to 1: the share of rows by which new and fitted differ.")
    threshold: float = Field(description="The `distance` above which it has drifted, at these sample sizes.")
    shift: float | None = Field(description="Of the mean, in the fitted rows' standard deviations.")
    unseen: float | None = Field(description="The share of rows in a category that no fitted row had.")
    outside_range: float | None = Field(description="The share of rows beyond the fitted rows' values.")
    missing: float = Field(description="The share of empty cells.")


class RowErrors(BaseModel):
    """An entry for each row of the table, null where it was left out."""

    basis: dict[str, Any] = Field(description="Two models' errors compare if this is the same for both.")
    score: list[float | None]
    weight: list[float | None]
    exposure: list[float | None] = Field(description="Relative to the model's usual one. 1 if it has none.")
    absolute_error: list[float | None] = Field(description="For classes, 0 if right and 1 if wrong.")
    percentage_error: list[float | None]


class Evaluation(Figures):
    metric: str = Field(description="That of the model's `validation`.", examples=["mse"])
    standard_error: float | None = Field(description="Of `score`.")
    expected_score: float | None = Field(description="On the labels that the fit held out, if it held any.")
    expected_coverage: float | None
    weighted_by: str | None = Field(description="The model's `weight`, if the table has that column.")
    left_out: LeftOut
    n_unseen_classes: int = Field(description="Scored rows of a class that the model lacks. They are wrong.")
    by_target: list[TargetFigures] = Field(description="Empty unless the target is a list.")
    period_column: str | None
    period_length: PeriodLength | None
    by_period: list[PeriodFigures]
    by_region: list[RegionFigures] = Field(description="Empty unless the model has regions.")
    drift: list[Drift] = Field(description="The model's columns, those that moved most first.")
    rows: RowErrors | None = Field(None, description="On request.", exclude_if=lambda rows: rows is None)


class Compared(Errors):
    difference: float = Field(description="Its `score` less the best one.")
    standard_error: float | None = Field(description="Of `difference`.")
    p_value: float | None = Field(
        description="Of a paired test against the best. Null for the best, or few rows."
    )
    beyond_chance: bool


class Comparison(BaseModel):
    n_rows: int = Field(description="The rows that every model scored, and none was trained on.")
    n_left_out: int
    metric: str
    best: int = Field(description="The place of the model with the lowest `score`, from 0.")
    models: list[Compared] = Field(description="In the order in which they were given.")
