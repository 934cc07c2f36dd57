"""What to examine, and what is found."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from netlasso.spec import Positive
from solver import Verdict

MAX_SUGGESTIONS = 1000

EXAMPLE_SPEC: dict[str, Any] = {"partition": "district", "sigma": 0.5, "n_suggestions": 20}
_EXAMPLE_CLUSTER: dict[str, Any] = {
    "cluster": "north",
    "verdict": "held",
    "message": "Held in place: its labels can bear 2.5 times the pull of its boundary. "
    "The error bound needs more than 3.",
    "size": 40,
    "n_labeled": 3,
    "n_loose": 0,
    "boundary": 6.0,
    "L": 2.5,
    "K": 35.0,
    "spectral_gap": 4.2,
    "gap_converged": True,
}


class DiagnosticsSpec(BaseModel):
    """What to examine."""

    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra={"examples": [EXAMPLE_SPEC]})

    partition: str | None = Field(
        None,
        description="A column of the job's dataset that names each node's cluster. By default the fit's.",
    )
    sigma: Positive | None = Field(
        None,
        description="The standard deviation of the labels' noise, after any `transform`. "
        "By default their spread inside the clusters.",
    )
    n_suggestions: int = Field(
        20, ge=0, le=MAX_SUGGESTIONS, strict=True, description="How many nodes to suggest for labeling."
    )


class ClusterVerdict(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE_CLUSTER]})

    cluster: int | str = Field(description="The fit's id of the cluster, or its value in `partition`.")
    verdict: Verdict
    message: str = Field(description="Whether its labels hold it in place, in plain words.")
    size: int
    n_labeled: int
    n_loose: int = Field(description="The nodes that its labels do not hold.")
    boundary: float = Field(description="The weight of its edges to other clusters.")
    L: float | None = Field(description="The largest L that it bears. Null if it bears any.")
    K: float | None = Field(description="The least K for that L.")
    spectral_gap: float | None = Field(description="Null for a single node, 0 if it is not connected.")
    gap_converged: bool = Field(description="If false, `spectral_gap` is only an upper bound.")


class Suggestion(BaseModel):
    node: str
    cluster: int | str | None = Field(description="Null for a node in no cluster.")
    gain: float = Field(description="The share of the uncertainty that it removes, after those before it.")
    loose: bool = Field(description="Whether the present labels fail to hold it.")


class Bound(BaseModel):
    """The bound on the error in total variation. Its numbers are null unless it `applies`."""

    applies: bool
    message: str
    error: float | None = Field(None, description="The error that the theorem pairs with the fit's lambda.")
    probability: float | None = Field(None, description="At most that of a larger error. It may exceed 1.")
    lambda_95: float | None = Field(None, description="The lambda at which `probability` would be 0.05.")
    error_95: float | None = Field(None, description="The `error` at that lambda.")
    sigma: float | None = None
    weight_scale: float | None = Field(None, description="The factor on the weights that puts K in range.")
    K: float | None = Field(None, description="K of the rescaled weights.")
    condition_number: float | None = Field(None, description="That of the rescaled weights.")


class Findings(BaseModel):
    message: str = Field(description="The outcome, in plain words.")
    resolved: bool = Field(description="Whether every cluster's verdict is `resolved`.")
    K: float
    L: float = Field(description="The labels resolve the partition with the constants K and L.")
    condition_number: float | None = Field(description="(K + 3) / (L - 3). Null unless L is above 3.")
    spectral_gap: float | None = Field(description="The least of any cluster.")
    bound: Bound
    n_clusters: int
    n_labeled: int
    n_left_out: int = Field(description="Nodes in no cluster. The test leaves them and their edges out.")
    verdicts: dict[Verdict, int] = Field(description="How many clusters have each verdict.")
    clusters: list[ClusterVerdict] = Field(description="The 20 weakest. `diagnostics/clusters` lists all.")
    suggestions: list[Suggestion] = Field(description="The unlabeled nodes to label next, best first.")
