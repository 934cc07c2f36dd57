"""The cost of any loss: a sum over rows, with its coarse model and its side of the certificate."""

from solver.arrays import Floats, Ints
from solver.graphs.halo import WHOLE, Halo
from solver.problems.costs import row_gap
from solver.problems.costs.base import NodeCost, NodeGap, Repair
from solver.problems.costs.quadratic_model import quadratic_model
from solver.problems.costs.row_sum import RowSum


class RowCost(RowSum):
    def coarse_model(self, x: Floats, group: Ints, n_groups: int) -> NodeCost:
        """A quadratic model costs a coarse level nothing per row."""
        contracted = self.contract(group, n_groups)
        return quadratic_model(contracted, self.predictions(x)) if self._has_model else contracted

    def follow(self, x: Floats) -> None:
        if self._has_model:
            self._fit_duals(self.table, x)

    def duality_gap(self, x: Floats, outflow: Floats, repair: Repair) -> NodeGap:
        return row_gap.duality_gap(self, x, outflow, repair)

    def spread(self, x: Floats, objective: float, halo: Halo = WHOLE) -> tuple[float, float]:
        return row_gap.spread(self, x, objective, halo)

    @property
    def _has_model(self) -> bool:
        is_one_regression = self.table.block == 1 or self.table.target.shape[1] == 1
        return self.loss.is_smooth and is_one_regression and not self.terms.has_kinks
