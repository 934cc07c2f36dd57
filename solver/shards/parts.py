"""A problem's part for one shard, and the problem that the shard makes of it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Ints, Longs
from solver.graphs.graph import Graph
from solver.graphs.layout import Layout, order_nodes
from solver.graphs.network import Network, contract
from solver.problems.problem import Problem
from solver.problems.rows import Rows
from solver.shards.halo import ShardHalo
from solver.shards.links import Links

# What a node costs a step beside its edges, in edges' ends.
_NODE_WORK = 4
_ROW_ARRAYS = ("target", "features", "offset", "weight")


class Part(NamedTuple):
    """Nodes go by their position in the whole graph, and shard `r` owns those from `starts[r]`."""

    starts: Longs
    source: Ints
    target: Ints
    weight: Floats
    node: Ints
    rows: dict[str, Floats | None]
    origin: Floats
    # The other fields of the `Problem`.
    terms: dict[str, Any]


class Partition(NamedTuple):
    # Each node's, or -1 out of the labels' reach.
    position: Ints
    starts: Longs

    @classmethod
    def of(cls, problem: Problem, n_shards: int) -> Partition:
        """Runs of compact patches with equal work. Each gets a label, so there may be fewer than asked."""
        graph, labeled = problem.graph, np.unique(problem.rows.node)
        position, components = order_nodes(graph, labeled)
        n_shards, work = min(n_shards, len(labeled)), np.full(len(components.label) + 1, _NODE_WORK)
        for ends in (graph.source, graph.target):
            np.add.at(work, position.take(ends), 1)
        done = work[:-1].cumsum()
        starts = done.searchsorted(done[-1] * np.arange(n_shards) / n_shards)
        # No shard is empty, even beside a hub.
        ranks = np.arange(n_shards)
        starts = np.minimum(np.maximum.accumulate(starts - ranks), len(done) - n_shards) + ranks
        partition = cls(position, np.append(starts, len(done)))
        partition._share_labels(labeled)
        return partition

    def _share_labels(self, labeled: Ints) -> None:
        while not (
            counts := np.bincount(shard := self.shard_of(labeled), minlength=len(self.starts) - 1)
        ).all():
            given, first = labeled[np.argmax(shard == counts.argmax())], self.starts[counts.argmin()]
            self.position[self.position == first], self.position[given] = self.position[given], first

    def shard_of(self, nodes: Ints) -> Longs:
        return self.starts.searchsorted(self.position[nodes], "right") - 1

    def parts(self, problem: Problem) -> Iterator[Part]:
        graph, rows, position = problem.graph, problem.rows, self.position
        terms = {
            each.name: getattr(problem, each.name)
            for each in fields(problem)
            if each.name not in ("graph", "rows")
        }
        for begin, end in zip(self.starts, self.starts[1:], strict=False):
            is_own = (position >= begin) & (position < end)
            edges = (is_own.take(graph.source) | is_own.take(graph.target)) & (graph.weight > 0)
            kept = is_own.take(rows.node)
            arrays = {
                name: None if (each := getattr(rows, name)) is None else each[kept] for name in _ROW_ARRAYS
            }
            source, target = position.take(graph.source[edges]), position.take(graph.target[edges])
            yield Part(
                self.starts,
                source,
                target,
                graph.weight[edges],
                position[rows.node[kept]],
                arrays,
                problem.origin,
                terms,
            )


@dataclass(frozen=True)
class _ShardLayout(Layout):
    """A component's nodes need not follow one another, and its root may be in another shard."""

    def totals(self, values: Floats) -> Floats:
        sums = [np.bincount(self.component, column, self.n_components) for column in values.T]
        return self.components.sums(np.column_stack(sums))


def as_problem(part: Part, links: Links) -> tuple[Problem, ShardHalo]:
    """Its nodes are in their layout's order already."""
    begin, end = part.starts[links.rank : links.rank + 2].tolist()
    outside = [(ends < begin) | (ends >= end) for ends in (part.source, part.target)]
    ghosts = np.unique(np.concatenate([part.source[outside[0]], part.target[outside[1]]]))
    n_before, n_nodes = int(ghosts.searchsorted(begin)), len(ghosts) + end - begin
    starts = ghosts.searchsorted(part.starts) + (end - begin) * (np.arange(len(part.starts)) > links.rank)

    def local(nodes: Ints, is_ghost: Flags) -> Ints:
        found = nodes + np.int32(n_before - begin)
        found[is_ghost] = ghosts.searchsorted(nodes[is_ghost]) + (end - begin) * (nodes[is_ghost] >= end)
        return found

    source, target = (
        local(*each).view(np.uint32) for each in zip((part.source, part.target), outside, strict=True)
    )
    renumbering = contract(
        Network(n_nodes, source, target, part.weight), np.arange(n_nodes, dtype=np.int32), n_nodes
    )
    network, rows = renumbering.coarse, Rows(part.node + (n_before - begin), **part.rows)
    halo = ShardHalo.of(links, starts, network)
    components = halo.sets(network, np.ones(len(network.source), np.bool_))
    # Of each component's first labeled nodes in each shard, the earliest shard's is the root.
    candidates = rows.node[np.unique(components.label[rows.node], return_index=True)[1]]
    ranks, owner = components.completed(
        np.full((len(candidates), 1), float(links.rank)), components.label[candidates]
    )
    earliest, roots = np.full(components.count, np.inf), np.zeros(n_nodes, np.bool_)
    np.minimum.at(earliest, owner, ranks[:, 0])
    roots[candidates[earliest[components.label[candidates]] == links.rank]] = True
    layout = _ShardLayout(replace(renumbering, image=renumbering.image[:0].copy()), components, halo)
    problem = Problem(Graph(n_nodes, [], []), rows, **part.terms)
    vars(layout)["roots"] = roots
    vars(problem).update(layout=layout, origin=part.origin)
    return problem, halo
