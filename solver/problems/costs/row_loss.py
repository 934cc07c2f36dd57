"""What the costs ask of a loss. `losses.Loss` documents each member."""

from typing import ClassVar, Protocol

from solver.arrays import Floats
from solver.problems.costs.row_table import RowTable


class RowLoss(Protocol):
    is_least_at_target: ClassVar[bool]
    is_classifier: ClassVar[bool]
    work: ClassVar[int]

    @property
    def is_smooth(self) -> bool: ...

    def encoded_value(self, z: Floats, target: Floats) -> Floats: ...

    def fenchel_gap(self, z: Floats, table: RowTable) -> Floats: ...

    def curvature(self, table: RowTable) -> Floats: ...

    def model_curvature(self, z: Floats, table: RowTable) -> Floats: ...

    def dual_range(self, target: Floats) -> tuple[Floats | float, Floats | float]: ...

    def room(self, table: RowTable) -> Floats: ...

    def intercept_for(self, mean_target: Floats) -> Floats: ...


class ProximalLoss(RowLoss, Protocol):
    def checked_prox(self, center: Floats, weight: Floats, target: Floats) -> Floats: ...
