"""The keyword arguments of the client. They are the API's own fields, which docs/api.md explains."""

from collections.abc import Sequence
from typing import Literal, TypedDict
from uuid import UUID

from netlasso.edge_lists.schemas import Merge
from netlasso.tables.schemas import DateOrder, DecimalMark


class Reading(TypedDict, total=False):
    header: bool
    encoding: str
    delimiter: Literal["comma", "semicolon", "tab", "pipe", "whitespace"]
    decimal: DecimalMark
    date_order: DateOrder
    sheet: str
    missing: list[str]


class GraphReading(Reading, total=False):
    source: str
    target: str
    weight: str
    node: str
    duplicates: Merge


class Spec(TypedDict, total=False):
    node: str | None
    target: str | Sequence[str]
    transform: Literal["none", "log"]
    features: Sequence[str]
    categorical: Sequence[str]
    shared: Sequence[str]
    interactions: bool
    slope_scale: float
    loss: Literal["squared", "absolute", "quantile", "huber", "hinge", "logistic", "poisson"]
    quantile: float
    huber_delta: float
    penalty: Literal["l2", "l1", "log", "laplacian", "auto"]
    epsilon: float
    lambda_: float | Sequence[float] | Literal["path", "auto"]
    n_clusters: int
    ridge: float
    l1: float
    group: float
    bounds: tuple[float | None, float | None]
    loss_weight: float | Literal["mean"]
    sqrt_weights: bool
    standardize: bool
    method: Literal["auto", "primal_dual", "admm", "cuts"]
    tolerance: float
    time_limit: float
    seed: int
    name: str
    warm_start: UUID | str
    id_match: Literal["exact", "loose"]
