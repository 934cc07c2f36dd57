"""Adjacent groups merge where one regression for both raises the loss least."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Ints, group_sums
from solver.graphs import forest
from solver.graphs.network import Network, contract
from solver.kernels.jit import kernel
from solver.regions.labels import rise_of_loss

# A round takes the merges that cost at most this share more than the cheapest, plus one log-likelihood.
_ALIKE = 0.25


class Rules(NamedTuple):
    least_nodes: int
    least_rows: int
    # Pulls each slope to that of all rows.
    ridge: float
    # The loss that counts as one log-likelihood.
    dispersion: float


@dataclass(frozen=True)
class Groups:
    """The groups are the nodes of `network`. Node `i` of the whole graph is in `of_start[start[i]]`."""

    network: Network
    start: Ints
    of_start: Ints
    moments: Floats
    n_nodes: Floats
    n_rows: Floats

    def __len__(self) -> int:
        return self.network.n_nodes

    def of_nodes(self) -> Ints:
        return self.of_start.take(self.start)

    def are_undersized(self, rules: Rules) -> Flags:
        return (self.n_nodes < rules.least_nodes) | (self.n_rows < rules.least_rows)

    def grown(self, rules: Rules, *, evenly: bool = False) -> Groups:
        """Until none is undersized. `evenly` ignores the labels, and leaves the most groups."""
        groups = self
        while True:
            is_small, (_, source, target, _) = groups.are_undersized(rules), groups.network
            if not (is_open := is_small[source] | is_small[target]).any():
                return groups
            costs = groups.n_nodes[source] + groups.n_nodes[target] if evenly else groups._costs(rules)
            groups = groups._joined(_picks(groups.network, np.where(is_open, costs, np.inf), is_small))

    def merged_once(self, rules: Rules, fewest: int) -> Groups:
        """A round of merges, which leaves no fewer groups than that. There must be an edge."""
        costs = self._costs(rules)
        picked = _picks(self.network, costs, np.zeros(len(self), np.bool_))
        edges = np.flatnonzero(picked)
        picked[edges[np.argsort(costs[edges], kind="stable")[len(self) - fewest :]]] = False
        return self._joined(picked)

    def merged(self, rules: Rules, count: int) -> Groups:
        groups = self
        while len(groups) > count and len(groups.network.source):
            groups = groups.merged_once(rules, count)
        return groups

    def _costs(self, rules: Rules) -> Floats:
        return (
            rise_of_loss(self.moments, self.network.source, self.network.target, rules.ridge)
            / rules.dispersion
        )

    def _joined(self, edges: Flags) -> Groups:
        group, count = forest.connected_sets(self.network, edges)
        return replace(
            self,
            network=contract(self.network, group, count).coarse,
            of_start=group.take(self.of_start),
            moments=_summed(self.moments, group, count),
            n_nodes=group_sums(self.n_nodes, group, count),
            n_rows=group_sums(self.n_rows, group, count),
        )


@kernel
def _picks(network: Network, costs: Floats, is_small: Flags) -> Flags:
    """The cheap edges that are the best of both ends, or of a small end whose other end is not small."""
    n_groups, source, target, _ = network
    best, least = np.full(n_groups, -1), np.inf
    for e in range(len(costs)):
        least = min(least, costs[e])
        for end in (source[e], target[e]):
            if best[end] < 0 or costs[e] < costs[best[end]]:
                best[end] = e
    picked = np.zeros(len(costs), np.bool_)
    for e in range(len(costs)):
        one, other = source[e], target[e]
        agree = (best[one] == e or is_small[other] > is_small[one]) and (
            best[other] == e or is_small[one] > is_small[other]
        )
        picked[e] = agree and costs[e] <= least + _ALIKE * abs(least) + 1
    return picked


@kernel
def _summed(moments: Floats, group: Ints, n_groups: int) -> Floats:
    sums = np.zeros((n_groups, moments.shape[1], moments.shape[2]))
    for member in range(len(group)):
        for i in range(moments.shape[1]):
            for j in range(moments.shape[2]):
                sums[group[member], i, j] += moments[member, i, j]
    return sums
