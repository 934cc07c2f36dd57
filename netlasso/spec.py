"""What to fit. The API's schema and the command line's options follow from it, so it needs only pydantic."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import pydantic_core
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetPydanticSchema, ValidationError
from pydantic_core import core_schema

from netlasso.errors import from_validation

AUTO = "auto"
DEFAULT_RIDGE = 0.01
Baseline = Literal["global", "neighbor_mean"]
BLENDED: tuple[Baseline, ...] = ("global", "neighbor_mean")
# Squares of larger numbers, and their sums, overflow.
MAX_MAGNITUDE = 1e100

Transform = Literal["none", "log"]
IdMatch = Literal["exact", "loose", "row"]
LabelKind = Literal["quantity", "count", "class"]
Loss = Literal["squared", "absolute", "huber", "quantile", "poisson", "hinge", "logistic"]
Penalty = Literal["l2", "l1", "log", "laplacian", "elastic", "auto"]
Method = Literal["auto", "primal_dual", "admm", "cuts"]

_LABEL_KINDS: dict[str, LabelKind] = {"hinge": "class", "logistic": "class", "poisson": "count"}


def or_else(message: str) -> GetPydanticSchema:
    """One message for a union, in place of one for each of its members."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.custom_error_schema(
            handler(source), "invalid_choice", custom_error_message=message
        )
    )


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("Remove the NUL character")
    return text


def _in_order(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = ends
    if low is None and high is None:
        raise ValueError("Give at least one end, or leave it out")
    if low is not None and high is not None and low > high:
        raise ValueError("Give the lower end first")
    return ends


def _within_one(shares: dict[str, float]) -> dict[str, float]:
    if sum(shares.values()) > 1 + 1e-9:
        raise ValueError("The shares may add up to 1 at most")
    return shares


Label = Annotated[str, Field(min_length=1, max_length=255), AfterValidator(_storable)]
Flag = Annotated[bool, Field(strict=True)]
NonNegative = Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, strict=True, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1, lt=2**31, strict=True)]
Regions = Annotated[Count | Literal["auto"], or_else('Give a whole number, 1 or more, or "auto"')]
Lambda = Annotated[
    NonNegative | Annotated[list[NonNegative], Field(min_length=1)] | Literal["path", "auto"],
    or_else('Give a number, 0 or more; a list of one or more such numbers; "path"; or "auto"'),
]
_End = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE, strict=True)] | None
Bounds = Annotated[
    tuple[_End, _End], or_else("Give [low, high], with null for an open end"), AfterValidator(_in_order)
]
LabelRange = Annotated[
    Bounds | Literal["auto"], or_else('Give [low, high], with null for an open end, or "auto"')
]
Holdout = Annotated[
    Literal["random"] | Annotated[dict[Literal["time", "group"], str], Field(min_length=1, max_length=1)],
    or_else('Give "random", {"time": column} or {"group": column}'),
]
Blend = Annotated[dict[Baseline, NonNegative], AfterValidator(_within_one)]
Target = Annotated[
    str | Annotated[list[str], Field(min_length=1)], or_else("Give a column's name, or a list of names")
]
# The proof of the gap squares the weight times a target, which must not overflow.
LossWeight = Annotated[
    Annotated[float, Field(ge=1e-50, le=1e50, strict=True)] | Literal["mean"],
    or_else('Give a number from 1e-50 to 1e50, or "mean"'),
]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    node: str | None = Field(
        None,
        description="The column of node ids. By default the one named `node` or `id`, "
        "else the one whose values are the graph's ids. A built graph without one, or with null, "
        "has a node for each row, numbered from 0.",
    )
    target: Target | None = Field(
        None,
        description="The column of labels, or a list of them. "
        "By default a graph's `columns`, else the only other column.",
    )
    transform: Transform = Field(
        "none", description="`log` fits the target's logarithm. Predictions come back in its units."
    )
    features: list[str] = Field(
        [], description="Columns with a coefficient per node. A column of categories has one for each."
    )
    weight: str | None = Field(
        None,
        description="A column that multiplies each row's loss, also in held-out scores but not in intervals. "
        "A row of weight 0 counts as unlabeled.",
    )
    exposure: str | None = Field(None, description="Under `poisson`, a column that multiplies the mean.")
    categorical: list[str] = Field([], description="Columns of numbers or dates to read as categories.")
    shared: list[str] | None = Field(
        None,
        description="Columns with one effect, possibly curved, for all nodes. "
        "By default chosen among `features` under an automatic lambda, else none.",
    )
    interactions: Flag | None = Field(
        None, description="Whether pairs of shared columns may have an effect. By default tuned, else true."
    )
    smoothed: list[str] | None = Field(
        None,
        description="Columns whose averages over the graph get shared effects. "
        "By default tried under an automatic lambda, else none.",
    )
    smoothed_ridge: Positive | None = Field(
        None, description="The weight of the smoothed columns' squared slopes. By default tuned, else faint."
    )
    boost: Flag | None = Field(
        None, description="Whether boosted trees correct the prediction. By default tuned, else false."
    )
    slope_scale: Annotated[NonNegative, Field(le=1e6)] | None = Field(
        None,
        description="Multiplies the encoded features: how freely slopes vary between nodes, compared with "
        "intercepts. At 0 every slope is 0. By default tuned, but 1 with `l1`, `group`, `bounds`, "
        "or without `standardize`.",
    )
    loss: Loss | None = Field(
        None,
        description="By default `logistic` for text and booleans, `poisson` with an `exposure`, "
        "else `squared`.",
    )
    quantile: Annotated[Positive, Field(lt=1)] | None = Field(
        None, description="Of the loss `quantile`. By default 0.5."
    )
    huber_delta: Positive | None = Field(
        None, description="The residual at which `huber` turns linear. That loss needs it."
    )
    penalty: Penalty | None = Field(
        None,
        description="`l2` fuses whole models, and `l1` each parameter. `laplacian` smooths and forms no "
        "clusters, while `elastic` does both. `log` shrinks large differences less, and proves no gap. "
        "`auto` chooses `l2` or `laplacian`. By default tuned between `l2` and `elastic`, else `l2`.",
    )
    fusion: Positive | None = Field(
        None, description="Of the penalty `elastic`: `|d|^2 + fusion |d|`. By default tuned, else 1."
    )
    epsilon: Positive | None = Field(None, description="Of the penalty `log`: `log(1 + |d| / epsilon)`.")
    lambda_: Lambda | None = Field(
        None,
        alias="lambda",
        description="The weight of the penalty on edges; a larger one fuses more nodes. "
        "A list is solved in its order, and `path` runs from 0 to consensus. "
        "`auto`, the default, is chosen on held-out labels.",
    )
    n_clusters: Count | None = Field(
        None, description="In place of `lambda`: find the solution with the nearest count of clusters."
    )
    regions: Regions | None = Field(
        None,
        description="How many connected regions to find, each with a regression of its own. "
        "`auto` takes the fewest that held-out labels cannot tell from the best.",
    )
    min_region_size: Count | None = Field(
        None,
        description="The fewest nodes in a region. By default those that hold five labels for each "
        "coefficient, or fewer if the count leaves no room.",
    )
    region_features: list[str] | None = Field(
        None, description="Those of `features` that a region regresses on. By default all not named `shared`."
    )
    validation: Flag = Field(
        False,
        description="Score one given lambda on held-out labels too, and give intervals. "
        "An automatic lambda always does, and a refit of one.",
    )
    holdout: Holdout | None = Field(
        None,
        description="Which labels an automatic lambda holds out: random ones, the final periods of a `time` "
        "column, or whole values of a `group` column. By default, ones like the unlabeled rows.",
    )
    blend: Blend = Field(
        {},
        description="The shares of the baselines `global` and `neighbor_mean` in each prediction. "
        "An automatic lambda sets it where one of them beats the model.",
    )
    label_range: LabelRange | None = Field(
        None,
        description="`[low, high]` of the labels to fit; the others count as unlabeled. `auto` leaves out "
        "wild ones, such as sales for $1, and is the default under an automatic lambda with no `loss` named.",
    )
    join_pieces: Flag | None = Field(
        None,
        description="Join a built graph's pieces by their shortest links. By default for polygons, `regions` "
        "or a tuned lambda.",
    )
    ridge: NonNegative | None = Field(
        None, description="The weight of each labeled node's squared slopes. By default tuned, else 0.01."
    )
    l1: NonNegative = Field(0.0, description="The weight of each labeled node's absolute slopes.")
    group: NonNegative = Field(
        0.0,
        description="The weight of the norm of each labeled node's parameters, which sets whole nodes to 0.",
    )
    bounds: Bounds | None = Field(
        None,
        description="`[low, high]` for every parameter as it is fitted, after `standardize` and `transform`. "
        "Null is an open end.",
    )
    loss_weight: LossWeight = Field(
        1.0, description="Multiplies the loss. `mean` is one over the labeled rows' total weight."
    )
    sqrt_weights: Flag = Field(False, description="Use the square root of each edge's weight.")
    standardize: Flag = Field(
        True,
        description="Scale the features, and the columns of a Euclidean graph. Without it, features far "
        "from unit size can keep a fit from converging.",
    )
    method: Method = Field("auto", description="`auto` takes the fastest that applies.")
    shards: Count | None = Field(
        None,
        description="How many workers of a Dask cluster share each solve. "
        "By default 1, or as many as the job's memory needs.",
    )
    tolerance: Positive = Field(1e-6, lt=1, description="The relative duality gap at which to stop.")
    time_limit: Positive = Field(
        3600.0, description="Seconds of loading, tuning and solving, before the job ends `unconverged`."
    )
    seed: int = Field(0, ge=0, lt=2**32, strict=True, description="Picks the labels that are held out.")
    name: Label | None = Field(None, description="A label to filter jobs by.")
    id_match: IdMatch | None = Field(
        None,
        description="`loose` ignores case, leading zeros and a trailing `.0` in node ids. "
        "Required where it and `exact` would match different nodes. `row` takes the graph's ids for the "
        "table's row numbers, from 0.",
    )

    @property
    def chooses_lambda(self) -> bool:
        return self.n_clusters is None and self.lambda_ in (None, AUTO)

    @property
    def is_validated(self) -> bool:
        return self.chooses_lambda or (self.validation and isinstance(self.lambda_, float))

    @property
    def holds_out(self) -> bool:
        """Trees learn from held-out labels too."""
        return self.is_validated or bool(self.boost)

    @property
    def is_sharded(self) -> bool:
        return (self.shards or 1) > 1

    @property
    def shared_columns(self) -> list[str]:
        """Those that have a shared effect, or may get one."""
        if self.shared is not None:
            return self.shared
        return self.features if self.chooses_lambda else []

    @property
    def fits_logarithms(self) -> bool:
        return self.transform == "log" or self.loss == "poisson"

    @property
    def fuses(self) -> bool:
        """Whether the penalty forms clusters."""
        return self.penalty != "laplacian"


class ResolvedSpec(Spec):
    """A spec with nothing left open but what is yet to be tuned. Without a `node`, each row is one."""

    target: Target
    loss: Loss
    id_match: IdMatch

    @property
    def label_kind(self) -> LabelKind:
        return _LABEL_KINDS.get(self.loss, "quantity")

    @classmethod
    def of(cls, spec: Spec, settled: Mapping[str, object]) -> ResolvedSpec:
        return cls.model_validate(
            spec.model_dump(by_alias=True, include=set(Spec.model_fields)) | {**settled}
        )


def target_columns(target: str | list[str]) -> list[str]:
    return [target] if isinstance(target, str) else target


def as_plain(arguments: Mapping[str, Any]) -> Any:
    """Python's arguments as the API takes them: `lambda_` is `lambda`, and NumPy's values are plain ones."""
    named = {"lambda" if name == "lambda_" else name: value for name, value in arguments.items()}
    return pydantic_core.to_jsonable_python(named, fallback=_plain)


def as_json(arguments: Mapping[str, Any]) -> bytes:
    return pydantic_core.to_json(as_plain(arguments))


def checked[Options: BaseModel](kind: type[Options], arguments: Mapping[str, Any]) -> Options:
    """Python's arguments, refused just as the API would refuse them."""
    try:
        return kind.model_validate(as_plain(arguments))
    except ValidationError as error:
        raise from_validation(error.errors()) from None


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
