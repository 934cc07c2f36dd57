"""The warm start of a path's next point."""

from collections.abc import Sequence
from dataclasses import replace

from solver.problems.solution import Solution

# A line is followed at most this many times as far as the two points that define it are apart.
_FARTHEST = 2.5


def extrapolate(lam: float, earlier: Sequence[Solution]) -> Solution | None:
    """Between changes of the clusters, parameters and flow are close to linear in lambda."""
    if not earlier:
        return None
    last = earlier[-1]
    # Without convexity the start decides the result, so it has to be a solution.
    if len(earlier) == 1 or last.gap is None or earlier[-2].lam == last.lam:
        return last
    before = earlier[-2]
    reach = (lam - last.lam) / (last.lam - before.lam)
    if not -1 <= reach <= _FARTHEST:
        return last
    return replace(
        last, x=last.x + reach * (last.x - before.x), flow=last.flow + reach * (last.flow - before.flow)
    )
