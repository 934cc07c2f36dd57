"""From small patches down to a few regions: merge, polish the boundaries, and merge on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solver.arrays import Floats, Ints, group_sums
from solver.graphs import forest
from solver.graphs.network import Network, contract
from solver.regions import boundaries
from solver.regions.labels import Labels, solve_moments
from solver.regions.merging import Groups, Rules

# In log-likelihoods, of all of a node's edges together.
_PULL = 3.5
# No row alone outweighs its node's neighbors by much.
_MOST_GAIN = 6.0
_MOST_PATCHES, _MOST_PATCHES_OF_CHAINS = 2500, 50_000
_ROWS_PER_COEFFICIENT = 1.0
_HOPS = 3
# Earlier regions stay unless their loss is higher by this share.
_LOYALTY = 0.1
# The count falls by this factor between one polish and the next, and by its square while there are many.
_BETWEEN_POLISHES, _MANY = 1.5, 100
# Up to these, every count is polished, so that their scores compare fairly.
_FEW, _FEW_NODES = 15, 20_000


@dataclass(frozen=True)
class Territory:
    """A graph whose nodes' edges weigh 1 together, on average."""

    network: Network
    n_components: int
    least_nodes: int

    @cached_property
    def adjacency(self) -> boundaries.Adjacency:
        return boundaries.Adjacency.of(self.network)

    @cached_property
    def is_chain(self) -> bool:
        """Or several."""
        is_forest = len(self.network.source) == self.network.n_nodes - self.n_components
        return is_forest and bool(np.diff(self.adjacency.starts).max() <= 2)

    def patches(self, size: float) -> tuple[Ints, int]:
        """Compact groups of about that many nodes, found without the labels."""
        group, network = np.arange(self.network.n_nodes, dtype=np.int32), self.network
        while len(network.source) and (shortfall := network.n_nodes * size / len(group)) > 1.4:
            sizes = np.bincount(group)
            closeness = network.capacity / (sizes[network.source] * sizes[network.target])
            order, _ = forest.by_falling_slack(closeness.astype(np.float32))
            # Pairs, unless a hub keeps them from forming. Groups of four take in lone nodes too.
            joined, count, _ = forest.small_groups(network, order.copy(), 3)
            if count > 0.75 * network.n_nodes or shortfall > 4:
                joined, count, _ = forest.small_groups(network, order, 4)
            group, network = joined.take(group), contract(network, joined, count).coarse
        return group, network.n_nodes


class Descent:
    """One search, on some of the labels. `check` is called now and then, and may raise."""

    def __init__(self, territory: Territory, labels: Labels, check: Callable[[], object]) -> None:
        self._territory, self._check = territory, check
        self.overall, curvature = labels.overall_fit()
        self.labels = labels.beyond(self.overall)
        n_rows, width = labels.design.shape
        share = n_rows / territory.network.n_nodes
        least_rows = min(width + 1, max(1, int(territory.least_nodes * share / 2)))
        self._plain_dispersion = 2 * float(
            self.labels.losses(self.labels.zeros(1), labels.one_group()).mean()
        )
        self.total_loss = self._plain_dispersion * n_rows / 2
        self._rules = Rules(territory.least_nodes, least_rows, curvature, self._plain_dispersion or 1.0)

    def start(self, patch: Ints, n_patches: int, count: int) -> None:
        """It goes on to no fewer regions than `count`, if it can."""
        patches = self._groups(patch, self.labels.zeros(n_patches))
        self.groups, self._polish_at = patches.grown(self._rules), np.inf
        if len(self.groups) < count:
            nodes = np.arange(len(patch), dtype=np.int32)
            self.groups = self._groups(nodes, self.labels.zeros(len(nodes))).grown(self._rules, evenly=True)

    def descend_to(self, count: int, fewest: int, *, is_hopeless: bool) -> None:
        """Polishing may overshoot, but not below `fewest`. A hopeless count is not worth it."""
        self._check()
        self.groups = self.groups.merged(self._rules, count)
        if len(self.groups) <= self._polish_at and not is_hopeless:
            self.polish(fewest, 1 if self._territory.is_chain else 2)

    def next_count(self, fewest: int) -> int:
        """After one round of merges, which stops short of any that costs clearly more."""
        return len(self.groups.merged_once(self._rules, fewest))

    def polish(self, fewest: int, rounds: int) -> None:
        count = len(self.groups)
        for _ in range(rounds if len(self.groups.network.source) else 0):
            self._check()
            if len(polished := self._moved().grown(self._rules)) < min(fewest, count):
                break
            self.groups = polished.merged(self._rules, count)
        is_cheap = count <= _FEW and self._territory.network.n_nodes <= _FEW_NODES
        self._polish_at = count - 1 if is_cheap else count / _BETWEEN_POLISHES ** (1 + (count > _MANY))

    def prefer(self, region: Ints) -> None:
        """Take these regions, if there are as many and they fit nearly as well."""
        own, (_, source, target, _) = self.groups, self._territory.network
        piece, count = forest.connected_sets(self._territory.network, region[source] == region[target])
        self.groups = (
            self._groups(piece, self.labels.zeros(count)).grown(self._rules).merged(self._rules, len(own))
        )
        self.polish(len(own), 1)
        if len(self.groups) != len(own) or self._loss_of(self.groups) > (1 + _LOYALTY) * self._loss_of(own):
            self.groups = own

    def _loss_of(self, groups: Groups) -> float:
        return float(self.labels.losses(solve_moments(groups.moments, 0.0), groups.of_nodes()).sum())

    def _moved(self) -> Groups:
        """The connected pieces that are left once nodes have moved."""
        labels, territory, region = self.labels, self._territory, self.groups.of_nodes()
        coefficients = solve_moments(self.groups.moments, self._rules.ridge)
        if not labels.is_quadratic:
            coefficients, _ = labels.fit(coefficients, region, self._rules.ridge)
        losses = labels.losses(coefficients, region)
        freedom = max(len(losses) - coefficients[:, 0].size, len(losses) / 2)
        dispersion = max(2 * float(losses.sum()) / freedom, 1e-6 * self._plain_dispersion) or 1.0
        self._rules = self._rules._replace(dispersion=dispersion)
        graph, n_nodes = territory.adjacency, len(region)
        hops = n_nodes if territory.is_chain else _HOPS + int(np.sqrt(n_nodes / _MOST_PATCHES) / 2)
        rival, band = boundaries.find_rivals(graph, region, hops)
        gains = (losses - labels.losses(coefficients, rival)) / dispersion
        if territory.is_chain:
            room = (self.groups.n_nodes.astype(np.int64) - territory.least_nodes + 1) // 2
            moved = boundaries.along_chains(
                graph, region, rival, group_sums(gains, labels.node, n_nodes), room
            )
        else:
            gain = group_sums(gains.clip(-_MOST_GAIN, _MOST_GAIN), labels.node, n_nodes)
            moved = boundaries.by_mean_field(graph, region, rival, band, gain, _PULL)
        _, source, target, _ = territory.network
        piece, count = forest.connected_sets(territory.network, moved.take(source) == moved.take(target))
        owner = np.empty(count, np.int32)
        owner[piece] = moved
        return self._groups(piece, coefficients[owner])

    def _groups(self, group: Ints, coefficients: Floats) -> Groups:
        count = len(coefficients)
        n_nodes, n_rows = (np.bincount(each, minlength=count) for each in (group, group[self.labels.node]))
        return Groups(
            contract(self._territory.network, group, count).coarse,
            group,
            np.arange(count, dtype=np.int32),
            self.labels.moments(coefficients, group),
            n_nodes.astype(np.float64),
            n_rows.astype(np.float64),
        )


def patch_size(territory: Territory, labels: Labels, count: int) -> float:
    """In nodes: enough for a regression, and far fewer than a region has."""
    (n_rows, width), n_nodes = labels.design.shape, territory.network.n_nodes
    most = _MOST_PATCHES_OF_CHAINS if territory.is_chain else _MOST_PATCHES
    return min(max(n_nodes / most, _ROWS_PER_COEFFICIENT * width * n_nodes / n_rows), n_nodes / count / 8)
