"""Step sizes, one per edge.

An edge's stiffness is its dual step, and a node's primal step is the inverse of its edges' sum. Progress
is best when it matches the ratio in which the flow and the parameters still have to move. That ratio
differs by orders of magnitude within one graph (a fused edge wants to be stiff, an edge of a drifting
cluster soft), so every edge estimates its own from the last sweep.
"""

from typing import NamedTuple

import numpy as np

from solver.arrays import Floats
from solver.kernels.jit import inline
from solver.problems.problem import Problem

_LARGEST_CHANGE = 3.0
# Bounds, relative to the stiffness at which a full edge moves a node by a typical distance.
_SOFTEST, _STIFFEST = 0.2, 1e4


class StiffnessLimits(NamedTuple):
    """The problem's own scales, so that nothing depends on its units."""

    # Typical of the parameters' spread.
    distance: float
    # About the most that any edge has to carry, however large its capacity, and what most have to.
    most_flow: float
    usual_flow: float
    # What an edge of capacity 1 typically carries.
    flow_per_capacity: float
    # The finest differences that matter. A few wild labels make `distance` far larger.
    detail: float

    @classmethod
    def of(cls, problem: Problem) -> StiffnessLimits:
        objective, layout = problem.consensus_objective, problem.layout
        here = len(layout.renumbering.coarse.source), problem.cost.curvature().sum()
        n_edges, curvature = layout.halo.sum(here).tolist()
        distance = float(np.sqrt(2 * objective / curvature)) or 1.0
        flow = curvature * distance
        usual_flow = 5 * flow / max(n_edges, 1)
        return cls(distance, flow, usual_flow, problem.penalty.flow_per_capacity(distance), distance)

    def initial(self, capacity: Floats) -> Floats:
        return np.minimum(capacity * self.flow_per_capacity, self.usual_flow) / self.distance


@inline
def tuned(
    stiffness: float, squared_ratio: float, squared_length: float, capacity: float, limits: StiffnessLimits
) -> float:
    """Halfway, in logarithms, to the ratio of flow movement to parameter movement (NaN: none moved)."""
    change = np.sqrt(np.sqrt(8 * squared_ratio) / stiffness)
    change = min(max(change, 1 / _LARGEST_CHANGE), _LARGEST_CHANGE) if change == change else 1.0
    capacity *= limits.flow_per_capacity
    # The flow of a full scalar edge never moves. Left to soften, it would fling unlabeled nodes far away.
    softest = _SOFTEST * min(capacity, limits.usual_flow) / (np.sqrt(squared_length) + limits.distance)
    stiffest = min(capacity, limits.most_flow) * (_STIFFEST / limits.detail)
    return float(min(max(stiffness * change, softest), stiffest))
