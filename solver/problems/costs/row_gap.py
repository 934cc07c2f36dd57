"""The node side of the certificate, for rows with duals of their own.

With duals `u`, outflow `g` and a subgradient `s` of the node terms, the residual is `e = A'u + g + s`, and

    F(x) - F*  <=  the Fenchel gaps of rows, terms and edges  +  e . (x - x*).

A ridge pays for `e` in its own coordinates. In the others `e` has to vanish: it travels along the graph to
rows whose duals have room, and those take it up. What little is left is paid by a bound on `|x - x*|`.
"""

import math

import numpy as np

from solver.arrays import Flags, Floats, group_sums
from solver.graphs.halo import Halo
from solver.problems.costs.base import NodeGap, Repair
from solver.problems.costs.isotropic import bounding_diameter
from solver.problems.costs.quadratic_model import least_squares
from solver.problems.costs.regression import Regression
from solver.problems.costs.row_sum import RowSum
from solver.problems.costs.row_table import RowTable, add_gradient

# A node takes up residuals if it has this share of a typical row's room.
_LEAST_ROOM = 0.02
_ROUNDS = 3
# Stands in for no ridge at all, relative to a node's curvature.
_FAINT = 1e-14
_ROUNDING = 1e-12


def duality_gap(cost: RowSum, x: Floats, outflow: Floats, repair: Repair) -> NodeGap:
    terms, z = cost.terms, cost.predictions(x)
    near, residual, slope = cost.linearize(x, outflow)
    table = cost.fork().table
    rounding = _ROUNDING * float(np.abs(table.dual).sum(axis=1) @ (table.weight * np.sqrt(table.norms + 1)))
    if table.block > 1 and not terms.ridge[0]:
        _cancel_in_components(cost, table, residual, repair)
    else:
        _absorb_in_intercepts(cost, table, z, residual, repair, rounding)

    gap = float((table.weight * cost.loss.fenchel_gap(z, table)).sum())
    is_curved = terms.ridge > 0
    gap += float((residual * residual).sum(axis=0)[is_curved] @ (0.5 / terms.ridge[is_curved]))
    if terms.has_kinks:
        gap += float((terms.values(x, cost.count) - terms.values(near, cost.count)).sum())
        gap += float(np.vdot(residual * is_curved - slope, x - near))
    return NodeGap(gap, max(float(np.abs(residual).sum(axis=0) @ ~is_curved) - rounding, 0.0))


def _absorb_in_intercepts(
    cost: RowSum, table: RowTable, z: Floats, residual: Floats, repair: Repair, rounding: float
) -> None:
    intercepts = slice(table.block - 1, cost.terms.size, table.block)
    ridge = cost.terms.ridge[table.block - 1]
    firmness = np.full(len(cost.owner), ridge) if ridge else _FAINT * cost.curvature()[cost.owner]
    room = cost.loss.room(table)
    has_room = cost.by_node(room) >= _LEAST_ROOM * room.sum() / max(int(np.count_nonzero(room)), 1)
    has_room &= cost.labeled
    for _ in range(_ROUNDS):
        sinks = _in_every_component(has_room, repair)
        travelling = residual * ~cost.labeled[:, None]
        travelling[:, intercepts] = residual[:, intercepts]
        residual -= travelling
        repair.drain(travelling, sinks)
        residual += travelling

        # Each row of a sink takes a share, by its room, in one step of dual ascent for all of them.
        shares = room + _FAINT * (room.max() or 1.0)
        softness = cost.by_node(table.weight * shares)[cost.owner] / shares / firmness
        softness[~sinks[cost.owner]] = np.inf
        before = table.dual.copy()
        cost.step(table, z - residual[cost.owner, intercepts] / firmness[:, None], softness)
        add_gradient(table, cost.owner, table.dual - before, residual)
        left = np.abs(residual[:, intercepts]).sum(axis=1)
        is_full = left > rounding / len(left)
        if ridge or not repair.layout.halo.max([left.sum() > rounding, (has_room & ~is_full).any()]).all():
            return
        has_room &= ~is_full


def _in_every_component(sinks: Flags, repair: Repair) -> Flags:
    """Add the root, which is labeled, of each component that has no sink."""
    layout = repair.layout
    is_without: Flags = (
        layout.components.sums(group_sums(sinks.astype(float), layout.component, layout.n_components)) == 0
    )
    return sinks | (layout.roots & is_without[layout.component])


def _cancel_in_components(cost: RowSum, table: RowTable, residual: Floats, repair: Repair) -> None:
    """Without a ridge, no single node can take up a residual, but a component's rows together can."""
    layout = repair.layout
    if table.target.shape[1] == 1:
        room, components = cost.loss.room(table), cost.contract(layout.component, layout.n_components)
        pooled = least_squares(components, 0 * table.dual, room)
        assert isinstance(pooled, Regression)
        pooled, count = pooled.over_all_shards(layout.components), layout.components.sums(components.count)
        # The part of each component's residual that the intercept's ridge will pay for.
        paid = np.zeros((layout.n_components, residual.shape[1]))
        for _ in range(2):
            imbalance = layout.totals(residual) - paid
            shift = pooled.newton_step(imbalance)
            paid -= count[:, None] * cost.terms.ridge * shift
            before = table.dual.copy()
            wanted = before + room[:, None] * (components.predictions(shift) - table.offset)
            np.clip(wanted, *cost.loss.dual_range(table.target), out=table.dual)
            add_gradient(table, cost.owner, table.dual - before, residual)
    repair.drain(residual, layout.roots)


def spread(cost: RowSum, x: Floats, objective: float, halo: Halo) -> tuple[float, float]:
    """The best of the bounds that the terms and the loss give, on the labeled `x` and an optimum together."""
    terms, table = cost.terms, cost.table
    length = float(np.sqrt(halo.max(np.max((x * x).sum(axis=1)))))
    bounds = [((terms.high - terms.low) * math.sqrt(terms.size), 0.0)]
    if terms.group:
        bounds.append((2 * max(objective / terms.group, length), 0.0))

    if terms.size == 1 and terms.ridge[0] and not terms.has_kinks:
        bounds.append((2 * max(_reach(cost, halo), length), 0.0))

    # How far the optimal slopes can be from those of `x`, as a + b sqrt(gap).
    if table.block == 1 or terms.ridge[0]:
        slopes = np.array([0.0, math.sqrt(2 / terms.ridge[0]) if table.block > 1 else 0.0])
    else:
        slopes = np.array([objective / terms.l1[0] + length if terms.l1[0] else math.inf, 0.0])
    if ridge := terms.ridge[table.block - 1]:
        intercepts = np.array([0.0, 2 * math.sqrt(2 / ridge)])
    elif cost.loss.is_least_at_target and slopes[0] < math.inf:
        # Clipping the intercepts to the range of those that fit a row exactly lowers every term.
        own = x[cost.owner, table.block - 1 : terms.size : table.block]
        ends = np.vstack([own, own + table.target - cost.predictions(x), own[:1] * (not terms.group)])
        intercepts = 2 * math.sqrt(halo.max(table.norms.max())) * slopes
        intercepts[0] += bounding_diameter(ends, np.ones(len(ends), np.bool_), halo)
    else:
        intercepts = np.array([math.inf, 0.0])
    fixed, growing = 2 * slopes + intercepts
    bounds.append((fixed + bounding_diameter(x, cost.labeled, halo), growing))
    return min(bounds, key=lambda bound: bound[0] + bound[1] * math.sqrt(1e-6 * abs(objective)))


def _reach(cost: RowSum, halo: Halo) -> float:
    """No optimal value is further from 0, under the two losses whose intercept has a ridge.

    Beyond the log of its label, such a row pulls outward by at most `exp(-|z|)`, so this far out the ridge
    outweighs all of a node's rows. Clipping every value to this reach then lowers every term.
    """
    table = cost.table
    pull = cost.by_node(table.weight).max() / cost.terms.ridge[0]
    largest, offset = halo.max([max(pull, table.target.max(), 1.0), np.abs(table.offset).max()])
    return max(1.0, math.log(largest) + float(offset))
