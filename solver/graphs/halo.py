"""What a method asks of the rest of the graph. These answer for a whole graph; `solver.shards` for a part.

A shard holds its own nodes, their edges, and a *ghost* of each far end, which has no rows. An edge between
two shards lives on both. Every shard makes the same calls in the same order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solver.arrays import AnyArray, Flags, Floats, Indices, Ints, Singles
from solver.graphs import forest
from solver.graphs.network import Network


@dataclass(frozen=True)
class Sets:
    """Connected sets of nodes, which may reach into other shards. Values have a row for each set."""

    label: Ints
    count: int

    def completed(self, rows: Floats, owner: Ints) -> tuple[Floats, Ints]:
        """With the rows that other shards have for the same sets."""
        return rows, owner

    def sums(self, values: Floats) -> Floats:
        return values

    def means(self, means: Floats, weights: Floats) -> Floats:
        return means

    def spread_changes(self, before: Floats, x: Floats) -> None:
        """Where one shard has changed a set's value in `x`, which has a row for each node, all do."""
        return


class Halo:
    is_shard = False

    def sum(self, values: ArrayLike) -> Floats:
        return np.asarray(values, np.float64)

    def max(self, values: ArrayLike) -> Floats:
        return np.asarray(values, np.float64)

    def n_nodes(self, n_here: int) -> int:
        """In all shards together."""
        return n_here

    def refresh(self, x: AnyArray) -> None:
        """Give each ghost its owner's row."""
        return

    def cleared(self, values: Floats) -> Floats:
        """With 0 for the ghosts. It may be the same array."""
        return values

    def agree(self, network: Network, *values: AnyArray) -> None:
        """Make both copies of an edge equal to the last digit."""
        return

    def inner(self, network: Network, edges: Indices) -> Indices:
        """Those that join two of its own nodes."""
        return edges

    def counted(self, network: Network, flow: Floats) -> tuple[Network, Floats]:
        """The edges that this shard adds to a sum."""
        return network, flow

    def grouped(self, group: Ints, n_groups: int) -> tuple[Ints, int, Halo]:
        """Given groups of its own nodes: with the ghosts in their owners' groups, and the groups' halo."""
        return group, n_groups, self

    def sets(self, network: Network, joined: Flags) -> Sets:
        return Sets(*forest.connected_sets(network, joined))

    def drain(self, network: Network, slack: Singles, sinks: Flags, excess: Floats, flow: Floats) -> None:
        """Change `flow`, along the edges with the most `slack`, until all `excess` is at the `sinks`."""
        if not sinks.all():
            edges, _ = forest.by_falling_slack(slack)
            forest.drain(network, forest.spanning_forest(network, edges, sinks), sinks, excess, flow)


WHOLE = Halo()
