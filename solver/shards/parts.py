"""A problem's part for one shard, and the problem that the shard makes of it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from solver.arrays import Flags, Floats, Ints, Longs
from solver.graphs.graph import Graph
from solver.graphs.layout import Layout
from solver.graphs.network import Network, contract
from solver.problems.problem import Problem
from solver.problems.rows import Rows
from solver.shards.halo import ShardHalo
from solver.shards.links import Links
from solver.shards.partition import Partition

_ROW_ARRAYS = ("target", "features", "offset", "weight")


class Part(NamedTuple):
    """Nodes go by their position in the whole graph, and shard `r` owns those from `starts[r]`."""

    starts: Longs
    source: Ints
    target: Ints
    weight: Floats
    node: Ints
    rows: dict[str, Any]
    origin: Floats
    # The other fields of the `Problem`.
    terms: dict[str, Any]


def parts_of(problem: Problem, partition: Partition) -> Iterator[Part]:
    graph, rows, (position, starts) = problem.graph, problem.rows, partition
    terms = {
        each.name: getattr(problem, each.name)
        for each in fields(problem)
        if each.name not in ("graph", "rows")
    }
    for begin, end in pairwise(starts):
        is_own = (position >= begin) & (position < end)
        kept, edges = is_own[rows.node], is_own[graph.source]
        edges |= is_own[graph.target]
        edges &= graph.weight > 0
        yield Part(
            starts,
            position[graph.source[edges]],
            position[graph.target[edges]],
            graph.weight[edges],
            position[rows.node[kept]],
            {name: None if (each := getattr(rows, name)) is None else each[kept] for name in _ROW_ARRAYS},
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
    # These cached properties must be the whole graph's, and would else be worked out from this part.
    vars(layout)["roots"] = roots
    vars(problem).update(layout=layout, origin=part.origin)
    return problem, halo
