"""A shard's view of the rest of the graph.

Its nodes keep the order of the whole graph: the ghosts of earlier shards, its own, then those of later ones.
So an edge between two shards points the same way on both, and both list such edges in the same order.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from solver.arrays import AnyArray, Flags, Floats, Indices, Ints, Longs, Singles
from solver.graphs import forest
from solver.graphs.halo import Halo
from solver.graphs.network import Network
from solver.shards.links import Links
from solver.shards.sets import SharedSets


class ShardHalo(Halo):
    """The nodes from `starts[r]` belong to shard `r`, which has ghosts of the nodes `sent[r]`."""

    is_shard = True

    def __init__(self, links: Links, starts: Longs, sent: Mapping[int, Longs]) -> None:
        self._links, self._starts, self._sent = links, starts, sent
        self.own = self._of(links.rank)
        self._n_nodes = int(self.sum(self.own.stop - self.own.start))
        self._cut: dict[int, Longs] | None = None

    @classmethod
    def of(cls, links: Links, starts: Longs, network: Network) -> ShardHalo:
        cut = _cut_edges(network, starts, links.rank)
        own_ends = {
            rank: (network.source if rank > links.rank else network.target)[at] for rank, at in cut.items()
        }
        return cls(links, starts, {rank: np.unique(ends).astype(np.int64) for rank, ends in own_ends.items()})

    def sum(self, values: ArrayLike) -> Floats:
        return np.asarray(self._of_all(values).sum(axis=0))

    def max(self, values: ArrayLike) -> Floats:
        return np.asarray(self._of_all(values).max(axis=0))

    def n_nodes(self, n_here: int) -> int:
        return self._n_nodes

    def refresh(self, x: AnyArray) -> None:
        outgoing = {rank: x.take(nodes, axis=0) for rank, nodes in self._sent.items()}
        for rank, rows in self._links.exchange(outgoing).items():
            x[self._of(rank)] = rows

    def cleared(self, values: Floats) -> Floats:
        values[: self.own.start] = values[self.own.stop :] = 0
        return values

    def agree(self, network: Network, *values: AnyArray) -> None:
        """The earlier shard's copy counts."""
        cut, widths = self._cut_edges(network), np.cumsum([each[:1].size for each in values])
        packed = {
            rank: np.column_stack([each[at if rank > self._links.rank else at[:0]] for each in values])
            for rank, at in cut.items()
        }
        for rank, rows in self._links.exchange(packed).items():
            for each, part in zip(values, np.split(rows, widths[:-1], axis=1), strict=True):
                if len(part):
                    each[cut[rank]] = part.reshape(-1, *each.shape[1:])

    def inner(self, network: Network, edges: Indices) -> Indices:
        is_inner = np.ones(len(network.source), np.bool_)
        for at in self._cut_edges(network).values():
            is_inner[at] = False
        return edges[is_inner.take(edges)]

    def counted(self, network: Network, flow: Floats) -> tuple[Network, Floats]:
        own = slice(int(network.source.searchsorted(np.uint32(self.own.start))), None)
        return Network(
            network.n_nodes, network.source[own], network.target[own], network.capacity[own]
        ), flow[own]

    def grouped(self, group: Ints, n_groups: int) -> tuple[Ints, int, Halo]:
        group = group - np.int32(self.own.start)
        self.refresh(group)
        sizes = np.zeros(self._links.size, np.int64)
        sizes[self._links.rank] = n_groups - (len(group) - len(group[self.own]))
        for rank in self._sent:
            theirs, group[self._of(rank)] = np.unique(group[self._of(rank)], return_inverse=True)
            sizes[rank] = len(theirs)
        starts = np.append(0, sizes.cumsum())
        group += starts[:-1].astype(np.int32).repeat(np.diff(self._starts))
        sent = {rank: np.unique(group[nodes]).astype(np.int64) for rank, nodes in self._sent.items()}
        return group, int(starts[-1]), ShardHalo(self._links, starts, sent)

    def sets(self, network: Network, joined: Flags) -> SharedSets:
        label, count = forest.connected_sets(network, joined)
        theirs = label.copy()
        self.refresh(theirs)
        same = [np.empty((0, 3), np.int64)]
        for rank, at in self._cut_edges(network).items():
            if rank > self._links.rank:
                ghosts = network.target[at[joined[at]]]
                here, there = np.divmod(
                    np.unique(label[ghosts].astype(np.int64) << 32 | theirs[ghosts]), 2**32
                )
                same.append(np.column_stack([here, np.full(len(here), rank), there]))
        return SharedSets.of(self._links, label, count, np.concatenate(same))

    def drain(self, network: Network, slack: Singles, sinks: Flags, excess: Floats, flow: Floats) -> None:
        """First along edges with slack, wherever those lead, and only then along full ones."""
        if not self.max(not sinks[self.own].all()):
            return
        order, n_slack = forest.by_falling_slack(slack)
        is_end = sinks.copy()
        is_end[: self.own.start] = is_end[self.own.stop :] = True
        self.cleared(excess)
        for edges in (order[:n_slack], order):
            tree = forest.spanning_forest(network, self.inner(network, edges), is_end)
            self._drain_across(network, edges, tree, sinks, excess, flow)
            forest.drain(network, tree, is_end, excess, flow)

    def _drain_across(
        self, network: Network, edges: Indices, tree: Indices, sinks: Flags, excess: Floats, flow: Floats
    ) -> None:
        """Each tree without a sink hands its excess to one in another shard that is nearer to a sink."""
        is_used = np.zeros(len(network.source), np.bool_)
        is_used[tree] = True
        piece, count = forest.connected_sets(network, is_used)
        is_reached = np.bincount(piece[sinks], minlength=count) > 0
        cut, rounds = self._cut_edges(network), []
        is_used[:] = False
        for at in cut.values():
            is_used[at] = True
        crossing = edges[is_used.take(edges)]
        leads_out = network.source[crossing] >= self.own.start
        ends = network.source[crossing], network.target[crossing]
        near, far = np.where(leads_out, *ends), np.where(leads_out, *ends[::-1])
        while True:
            reached = is_reached[piece]
            self.refresh(reached)
            offers = np.flatnonzero(~reached[near] & reached[far])
            if not self.max(len(offers)):
                break
            pieces, first = np.unique(piece[near[offers]], return_index=True)
            is_reached[pieces] = True
            rounds.append(offers[first])
        if not rounds:
            return
        totals = np.column_stack([np.bincount(piece, column, count) for column in excess.T])
        for taken in reversed(rounds):
            amounts = totals[piece[near[taken]]]
            moves = np.column_stack([crossing[taken], np.where(leads_out[taken, None], -amounts, amounts)])
            for changed, change in self._on_both_sides(cut, moves):
                flow[changed] += change
                is_source = network.source[changed] >= self.own.start
                own_end = np.where(is_source, network.source[changed], network.target[changed])
                change = np.where(is_source[:, None], change, -change)
                np.add.at(excess, own_end, change)
                np.add.at(totals, piece[own_end], change)

    def _on_both_sides(self, cut: Mapping[int, Longs], moves: Floats) -> list[tuple[Longs, Floats]]:
        """Edges and the changes of their flow: this shard's `moves`, and then its neighbors'."""
        edges, outgoing = moves[:, 0].astype(np.int64), {}
        for rank, at in cut.items():
            place = at.searchsorted(edges)
            outgoing[rank] = np.column_stack([place, moves[:, 1:]])[at.take(place, mode="clip") == edges]
        received = self._links.exchange(outgoing).items()
        return [
            (edges, moves[:, 1:]),
            *((cut[rank][rows[:, 0].astype(np.int64)], rows[:, 1:]) for rank, rows in received),
        ]

    def _of(self, rank: int) -> slice:
        return slice(int(self._starts[rank]), int(self._starts[rank + 1]))

    def _of_all(self, values: ArrayLike) -> Floats:
        return np.concatenate(self._links.gather(np.asarray(values, np.float64)[None]))

    def _cut_edges(self, network: Network) -> dict[int, Longs]:
        """A halo serves one network."""
        if self._cut is None:
            self._cut = _cut_edges(network, self._starts, self._links.rank)
        return self._cut


def _cut_edges(network: Network, starts: Longs, rank: int) -> dict[int, Longs]:
    """Those to each other shard that has any."""
    edges = np.flatnonzero((network.source < starts[rank]) | (network.target >= starts[rank + 1]))
    ghosts = np.where(network.source[edges] < starts[rank], network.source[edges], network.target[edges])
    owner = starts.searchsorted(ghosts, "right") - 1
    return {int(other): edges[owner == other] for other in np.unique(owner)}
