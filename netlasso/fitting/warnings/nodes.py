"""The warnings about a fit's nodes and the pieces of its graph."""

from collections.abc import Iterator

import numpy as np

from netlasso.design.node_ids import EXAMPLES
from netlasso.errors import quoted
from netlasso.fitting.inputs import Inputs
from netlasso.report import Notice
from solver.arrays import Flags, Floats


def about(inputs: Inputs, given_places: Floats, unreachable: Flags) -> Iterator[Notice]:
    yield from _about_nodes(inputs, given_places, unreachable)
    if n_bridges := inputs.built.n_bridges:
        message = f"The graph came in {n_bridges + 1:,} pieces, which were joined by their shortest links."
        yield Notice(code="joined_pieces", message=message)
    elif n_bridges is not None and (inputs.n_components or 1) > 1:
        message = (
            f"The graph has {inputs.n_components:,} pieces, which learn nothing from one another. "
            'Raise its `k`, or set "join_pieces": true.'
        )
        yield Notice(code="separate_pieces", message=message)


def _about_nodes(inputs: Inputs, given_places: Floats, unreachable: Flags) -> Iterator[Notice]:
    design, graph, places = inputs.design, inputs.graph, inputs.places
    empty, is_isolated = np.isnan(places), np.ones(len(design.nodes), np.bool_)
    is_isolated[graph.source] = is_isolated[graph.target] = False
    is_nowhere = empty.all(axis=1) & empty.any(axis=1)
    kinds = {
        "nodes_without_place": (is_nowhere, "with no value in the graph's columns, and so isolated"),
        "failed_geocodes": (
            is_nowhere & (given_places == 0).all(axis=1),
            "at 0, 0, which was taken for a missing place",
        ),
        "imputed_places": (
            empty.any(axis=1) & ~is_nowhere,
            "with empty cells in the graph's columns, which took the column's mean",
        ),
        "nodes_not_in_graph": (
            ~design.in_graph,
            "in the dataset but not in the graph, and so isolated",
        ),
        "isolated_nodes": (
            is_isolated,
            "with no edge, and so fitted alone or not at all",
        ),
        "unreachable_nodes": (
            unreachable,
            "with no path to a label, and so "
            + ("scored by one model for all nodes" if design.encoding.has_columns else "with no prediction"),
        ),
    }
    for code, (mask, description) in kinds.items():
        if count := int(mask.sum()):
            examples = quoted(design.nodes.gather(np.flatnonzero(mask)[:EXAMPLES]))
            subject = "1 node" if count == 1 else f"{count:,} nodes"
            more = " and others" * (count > EXAMPLES)
            yield Notice(code=code, message=f"{subject} {description}: {examples}{more}.")
