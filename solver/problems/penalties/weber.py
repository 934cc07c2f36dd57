"""Parameters for a new node, from those of its neighbors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from solver import checks
from solver.arrays import Floats, Ints, Longs
from solver.errors import ProblemError
from solver.kernels.jit import inline, kernel

_MAX_STEPS = 200
_ROUNDING = 1e-12


def weber(x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike) -> tuple[Floats, Ints]:
    """For each new node, the point with the least weighted sum of distances to its neighbors' rows of `x`.

    New node `k` has the entries `indptr[k]` to `indptr[k + 1]` of `neighbors` and `weights`, as in a CSR
    matrix. Rows of NaN are skipped, and with none left the point is NaN. A tie takes the midpoint.
    Also returns the neighbor whose row each point equals, or -1.
    """
    around = Neighborhoods.of(x, indptr, neighbors, weights)
    return around.matched(around.medians())


def neighbor_mean(
    x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike
) -> tuple[Floats, Ints]:
    """Like `weber`, but the weighted mean."""
    around = Neighborhoods.of(x, indptr, neighbors, weights)
    return around.matched(_place(around, False, 0.0))


class Neighborhoods(NamedTuple):
    """New node `k` has the neighbors from `starts[k]`. Those that are NaN or weigh nothing are left out."""

    starts: Longs
    points: Floats
    weights: Floats
    nodes: Ints

    @classmethod
    def of(cls, x: Floats, indptr: ArrayLike, neighbors: ArrayLike, weights: ArrayLike) -> Neighborhoods:
        rows = np.require(x, np.float64, ["C", "W"])
        nodes = checks.node_indices("neighbors", neighbors, len(rows))
        starts = np.require(indptr, np.int64, ["C", "W"])
        if (
            starts.ndim != 1
            or not len(starts)
            or starts[0] != 0
            or starts[-1] != len(nodes)
            or (starts[1:] < starts[:-1]).any()
        ):
            raise ProblemError(f"indptr must rise from 0 to {len(nodes)}, the number of neighbors.")
        mass = checks.weights("weights", weights, len(nodes))
        return _gather(rows if rows.ndim == 2 else rows[:, None], starts, nodes, mass)

    def medians(self, spring: float = 0.0) -> Floats:
        """The points with the least weighted sum of `distance + spring * distance^2 / 2`."""
        return _place(self, True, float(spring))

    def matched(self, placed: Floats) -> tuple[Floats, Ints]:
        """The points, and for each the heaviest neighbor that it equals, or -1."""
        return placed, _match(self, placed)


@kernel
def _gather(x: Floats, starts: Longs, neighbors: Ints, weights: Floats) -> Neighborhoods:
    kept = Neighborhoods(
        starts.copy(), np.empty((len(weights), x.shape[1])), weights.copy(), neighbors.copy()
    )
    count = 0
    for new in range(len(starts) - 1):
        for k in range(starts[new], starts[new + 1]):
            if weights[k] > 0 and not np.isnan(x[neighbors[k], 0]):
                _copy(x[neighbors[k]], kept.points[count])
                kept.weights[count], kept.nodes[count] = weights[k], neighbors[k]
                count += 1
        kept.starts[new + 1] = count
    return Neighborhoods(kept.starts, kept.points[:count], kept.weights[:count], kept.nodes[:count])


@kernel
def _place(around: Neighborhoods, is_median: bool, spring: float) -> Floats:
    placed = np.full((len(around.starts) - 1, around.points.shape[1]), np.nan)
    for new in range(len(placed)):
        begin, end = around.starts[new], around.starts[new + 1]
        if begin == end or around.weights[begin] == 0:
            continue
        points, mass, point, seen = around.points[begin:end], around.weights[begin:end], placed[new], 0.0
        _copy(points[0], point)
        for k in range(len(points)):
            seen += mass[k]
            for j in range(len(point)):
                point[j] += mass[k] / seen * (points[k, j] - point[j])
        if is_median and not _median_on_line(points, mass, spring, point):
            _geometric_median(points, mass, spring, point)
    return placed


@kernel
def _match(around: Neighborhoods, placed: Floats) -> Ints:
    match = np.full(len(placed), -1, np.int32)
    for new in range(len(placed)):
        heaviest = 0.0
        for k in range(around.starts[new], around.starts[new + 1]):
            if around.weights[k] > heaviest and distance_between(around.points[k], placed[new]) == 0:
                heaviest, match[new] = around.weights[k], around.nodes[k]
    return match


@inline
def _copy(row: Floats, into: Floats) -> None:
    for j in range(len(row)):
        into[j] = row[j]


@inline
def distance_between(a: Floats, b: Floats) -> float:
    squares = 0.0
    for j in range(len(a)):
        squares += (a[j] - b[j]) ** 2
    return float(np.sqrt(squares))


@kernel
def _median_on_line(points: Floats, mass: Floats, spring: float, point: Floats) -> bool:
    """Move `point` from the mean to the optimum if the points lie on one line, the only case with ties."""
    far, length = 0, 0.0
    for k in range(len(points)):
        if distance_between(points[k], points[0]) > length:
            far, length = k, distance_between(points[k], points[0])
    if length == 0:
        return True
    along, half = np.zeros(len(points)), 0.0
    for k in range(len(points)):
        half += mass[k] / 2
        for j in range(len(point)):
            along[k] += (points[k, j] - points[0, j]) * (points[far, j] - points[0, j]) / length**2
        for j in range(len(point)):
            if (
                abs(points[k, j] - points[0, j] - along[k] * (points[far, j] - points[0, j]))
                > _ROUNDING * length
            ):
                return False
    order, below = np.argsort(along), 0.0
    if spring > 0:
        _balance_on_line(points, mass, spring * length, along, order, far, point)
        return True
    for rank in range(len(order)):
        k = int(order[rank])
        below += mass[k]
        if below >= half * (1 - _ROUNDING):
            other = order[rank + 1] if below <= half * (1 + _ROUNDING) else k
            for j in range(len(point)):
                point[j] = (points[k, j] + points[other, j]) / 2
            break
    return True


@inline
def _balance_on_line(
    points: Floats, mass: Floats, spring: float, along: Floats, order: Longs, far: int, point: Floats
) -> None:
    """Between two points, the springs pull to the mean against the difference of the masses on each side."""
    whole = mean = below = shift = 0.0
    for k in range(len(points)):
        whole += mass[k]
        mean += mass[k] * along[k]
    mean /= whole
    for k in order:
        shift = (1 - 2 * below / whole) / spring
        if mean + shift < along[k]:
            break
        below += mass[k]
        if k == order[-1] or mean + (1 - 2 * below / whole) / spring <= along[k]:
            _copy(points[k], point)
            return
    for j in range(len(point)):
        point[j] += shift * (points[far, j] - points[0, j])


@inline
def _pull(
    points: Floats, mass: Floats, spring: float, at: Floats, pull: Floats
) -> tuple[float, float, float, float]:
    """Write the net pull on `at`. Return its length, the mass there, a bound on the curvature, the cost."""
    resting = stiffness = cost = squares = 0.0
    for j in range(len(at)):
        pull[j] = 0.0
    for k in range(len(points)):
        distance = distance_between(points[k], at)
        resting += mass[k] if distance == 0 else 0.0
        rate = mass[k] * (spring if distance == 0 else spring + 1 / distance)
        stiffness += rate
        cost += mass[k] * distance * (1 + spring * distance / 2)
        for j in range(len(at)):
            pull[j] += rate * (points[k, j] - at[j])
    for j in range(len(at)):
        squares += pull[j] ** 2
    return np.sqrt(squares), resting, stiffness, cost


@kernel
def _geometric_median(points: Floats, mass: Floats, spring: float, point: Floats) -> None:
    """Improve `point` until it is the optimum for `points`, which do not lie on a line.

    Each step is the best of: Newton's, and Vardi and Zhang's from the point or from the nearest given point,
    where Weiszfeld's step would divide by zero and the optimum often lies.
    """
    width = len(point)
    pull, spare, trial, step = np.empty(width), np.empty(width), np.empty(width), np.empty(width)
    for _ in range(_MAX_STEPS):
        nearest = 0
        for k in range(len(points)):
            if distance_between(points[k], point) < distance_between(points[nearest], point):
                nearest = k
        force, resting, stiffness, _ = _pull(points, mass, spring, points[nearest], pull)
        if force <= resting * (1 + _ROUNDING):
            _copy(points[nearest], point)
            return
        for j in range(width):
            trial[j] = points[nearest, j] + (1 - resting / force) * pull[j] / stiffness
        if _pull(points, mass, spring, trial, spare)[3] < _pull(points, mass, spring, point, spare)[3]:
            _copy(trial, point)

        force, resting, stiffness, cost = _pull(points, mass, spring, point, pull)
        if resting > 0 or force <= _ROUNDING * (mass.sum() + np.sqrt(spring * cost * mass.sum())):
            return
        _newton_direction(points, mass, point, pull, stiffness, step)
        for _ in range(30):
            for j in range(width):
                trial[j] = point[j] + step[j]
                step[j] /= 2
            new_force, _, _, new_cost = _pull(points, mass, spring, trial, spare)
            # Near the optimum the cost is flat to rounding, and only the force tells points apart.
            if new_cost < cost or (new_cost <= cost * (1 + 1e-15) and new_force < force / 2):
                break
        else:
            return
        _copy(trial, point)


@kernel
def _newton_direction(
    points: Floats, mass: Floats, at: Floats, pull: Floats, stiffness: float, step: Floats
) -> None:
    """Solve `H step = pull` by conjugate gradients; `H` is `stiffness` less one rank per point."""
    width = len(at)
    residual, direction, image = pull.copy(), pull.copy(), np.empty(width)
    squares = 0.0
    for j in range(width):
        step[j] = 0.0
        squares += pull[j] ** 2
    enough = 1e-20 * squares
    for _ in range(min(width, len(points))):
        for j in range(width):
            image[j] = stiffness * direction[j]
        for k in range(len(points)):
            overlap = 0.0
            for j in range(width):
                overlap += (points[k, j] - at[j]) * direction[j]
            overlap *= mass[k] / distance_between(points[k], at) ** 3
            for j in range(width):
                image[j] -= overlap * (points[k, j] - at[j])
        curvature = length = 0.0
        for j in range(width):
            curvature += direction[j] * image[j]
            length += direction[j] ** 2
        stride, previous, squares = squares / max(curvature, 1e-9 * stiffness * length), squares, 0.0
        for j in range(width):
            step[j] += stride * direction[j]
            residual[j] -= stride * image[j]
            squares += residual[j] ** 2
        if squares <= enough:
            return
        for j in range(width):
            direction[j] = residual[j] + squares / previous * direction[j]
