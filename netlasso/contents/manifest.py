"""All of a model that is not an array."""

from pydantic import BaseModel, ConfigDict

import solver
from netlasso.design.encoding import Encoding
from netlasso.design.polygons import PolygonColumn
from netlasso.design.terrain import Outlook
from netlasso.graphs.kinds import Described
from netlasso.guards.guards import Guards
from netlasso.report import PathStep, Result
from netlasso.spec import ResolvedSpec
from netlasso.tables.schemas import StoredType

# Raise it whenever an earlier netlasso would misread the model.
VERSION = 1


class Boosting(BaseModel):
    """All of a `solver.Correction` but its trees, and what they look at."""

    outlook: Outlook
    center: list[float]
    level: list[float]
    share: float

    @classmethod
    def of(cls, outlook: Outlook, correction: solver.Correction) -> Boosting:
        return cls(
            outlook=outlook,
            center=correction.center.tolist(),
            level=correction.level.tolist(),
            share=correction.share,
        )


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    version: int = VERSION
    spec: ResolvedSpec
    # None where the edges were given.
    graph: Described | None
    encoding: Encoding
    guards: Guards
    boosting: Boosting | None = None
    # Of the polygons that it keeps for its exports.
    polygon_column: PolygonColumn | None = None
    # The share of its labels that has changed since its trees, scores and intervals were made.
    changed_share: float = 0.0
    # Whether `label_range` was found from the labels.
    finds_label_range: bool = False
    result: Result
    path: list[PathStep]
    # Of the columns in the roles `node` and `target`, where the table had types.
    stored_types: dict[str, StoredType]

    @property
    def n_tree_inputs(self) -> int:
        return 0 if self.boosting is None else len(self.boosting.center)

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True)
