"""How far a fit has come, and what came of it. The client shares these, so they need only pydantic."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Progress(BaseModel):
    fraction: float = Field(description="From 0 to 1.")
    phase: Literal["queued", "loading", "tuning", "solving", "storing", "done"]
    gap: float | None = Field(None, description="The latest relative duality gap.")


class Notice(BaseModel):
    code: str
    message: str


class Timings(BaseModel):
    """Seconds."""

    load: float
    solve: float
    store: float


class Feature(BaseModel):
    name: str = Field(examples=["type=Condo"])
    fill: float = Field(description="Stands in for an empty cell or a category without a coefficient.")


class Baselines(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    global_: float | None = Field(alias="global", description="One model for all nodes.")
    local: float | None = Field(description="The chosen model at lambda 0.")
    neighbor_mean: float | None = Field(description="The mean of the neighbors' labels.")
    uncorrected: float | None = Field(
        None, description="Without the trees, if there are any.", exclude_if=lambda score: score is None
    )


class Validation(BaseModel):
    """Scores on held-out labels, in the fitted units. Lower is better."""

    metric: str = Field(examples=["mse"])
    score: float | None
    baselines: Baselines
    scheme: str = Field(description="What was held out: `new_nodes`, `hidden_labels` or `held_out_rows`.")
    holdout: str = Field("random", description="How: `random`, `patches`, `time` or `group`.")
    n_held_out: int

    def scaled(self, factor: float) -> Validation:
        baselines = self.baselines.model_copy(
            update={name: score and factor * score for name, score in self.baselines}
        )
        return self.model_copy(update={"score": self.score and factor * self.score, "baselines": baselines})


class CountScore(BaseModel):
    count: int
    score: float | None


class RegionSummary(BaseModel):
    """Scores are those of held-out labels, by regions that were found without them. Lower is better."""

    count: int
    metric: str = Field(examples=["mse"])
    score: float | None
    scores: list[CountScore] = Field(description="At each count that was tried, rising.")


class Result(BaseModel):
    """`lambda`, `objective`, `gap` and `n_clusters` are those of `step`. The rest cover the whole path."""

    model_config = ConfigDict(validate_by_name=True)

    lambda_: float = Field(validation_alias="lambda", serialization_alias="lambda")
    objective: float | None
    gap: float | None = Field(
        description="A proven bound on the objective's relative distance from its least. Null under `log`."
    )
    iterations: int
    method: str
    stop_reason: str
    n_clusters: int | None = Field(description="Null under `laplacian`, which forms none.")
    step: int = Field(description="The step of the path that results show by default.")
    n_steps: int
    lambda_critical: float | None = Field(
        description='The least lambda at which each component is one cluster, where `"path"` has found it.'
    )
    n_components: int | None = Field(
        None, description="The graph's pieces, where it was built from the table."
    )
    classes: list[str] | None = Field(description="A classifier's, in order.")
    features: list[Feature] = Field(description="In the order of the coefficients.")
    validation: Validation | None = Field(description="Null unless labels were held out.")
    regions: RegionSummary | None = Field(
        None, description="Only a job with `regions` has this field.", exclude_if=lambda found: found is None
    )
    warnings: list[Notice]
    timings: Timings

    @property
    def state(self) -> Literal["succeeded", "unconverged"]:
        return "succeeded" if self.stop_reason == "converged" else "unconverged"

    @property
    def shortfall(self) -> str:
        """Why it is `unconverged`."""
        return " ".join(
            each.message for each in self.warnings if each.code in ("unconverged", "search_cut_short")
        )


class PathStep(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    step: int = Field(description="From 0.", examples=[4])
    lambda_: float = Field(validation_alias="lambda", serialization_alias="lambda", examples=[0.1])
    objective: float | None = Field(examples=[106.45])
    gap: float | None = Field(description="Null under the `log` penalty.", examples=[8e-7])
    n_clusters: int | None = Field(description="Null under the `laplacian` penalty.", examples=[433])
    score: float | None = Field(description="On held-out labels; null where none were held out.")


def finite(value: float | None) -> float | None:
    """JSON has no infinity."""
    return value if value is not None and math.isfinite(value) else None
