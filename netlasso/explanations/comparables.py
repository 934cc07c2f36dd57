"""The nodes that a row can be compared with: how far away they are, and what their labels say."""

import numpy as np
import polars as pl
from scipy import sparse

from netlasso.contents.contents import Contents
from netlasso.results import fields
from netlasso.results.fields import Integers
from netlasso.results.outcomes import Outcomes
from netlasso.tables import crs
from solver.arrays import Floats, Longs
from solver.neighbors.metrics import METRICS

_MOST_OF_A_NODE = 10


def of_nodes(contents: Contents, nodes: Integers) -> tuple[Longs, Integers, Floats]:
    """Where the neighbors of each start, those, and their weights: the labeled first, then the heaviest."""
    links = sparse.csr_array(
        contents.keep("adjacency", lambda: _adjacency(contents)), (len(contents.nodes()),) * 2
    )[nodes]
    counts, is_labeled = np.diff(links.indptr), contents.design().labeled_nodes[links.indices]
    order = np.lexsort((-links.data, ~is_labeled, np.arange(len(nodes)).repeat(counts)))
    kept = order[np.arange(len(order)) - links.indptr[:-1].repeat(counts) < _MOST_OF_A_NODE]
    indptr = np.append(0, np.minimum(counts, _MOST_OF_A_NODE).cumsum())
    return indptr, links.indices[kept], links.data[kept].astype(np.float64)


def described(contents: Contents, places: Floats, nodes: Integers) -> dict[str, pl.Series]:
    """Each of `nodes`, as seen from its row of `places`."""
    labels = contents.keep("labels", lambda: _labels(contents))
    return {
        "distance": fields.numbers(_distances(contents, places, contents.places()[nodes])),
        "target": Outcomes(contents.manifest).target(labels[nodes]),
    }


def _adjacency(contents: Contents) -> tuple[Floats, Integers, Integers]:
    source, target, weight = contents.edges()
    one_way = sparse.csr_array((weight, (source, target)), (len(contents.nodes()),) * 2)
    both = (one_way + one_way.T).tocsr()
    return both.data, both.indices, both.indptr


def _labels(contents: Contents) -> Floats:
    """Each node's mean label, or its commonest class. NaN where it has none."""
    design = contents.design()
    nodes, targets = design.row_nodes[design.labeled_rows], design.targets[design.labeled_rows]
    labels = np.full((len(design.nodes), targets.shape[1]), np.nan)
    if design.encoding.classes is None:
        sums = np.column_stack([np.bincount(nodes, each, len(labels)) for each in targets.T])
        counts = np.bincount(nodes, minlength=len(labels))[:, None]
        np.divide(sums, counts, out=labels, where=counts > 0)
        return labels
    votes = pl.DataFrame({"node": nodes, "class": targets[:, 0]}).group_by("node", "class").len()
    commonest = votes.sort("len", "class", descending=[True, False]).unique("node", keep="first")
    labels[commonest["node"].to_numpy(), 0] = commonest["class"].to_numpy()
    return labels


def _distances(contents: Contents, places: Floats, others: Floats) -> Floats:
    graph, polygons = contents.graph, contents.manifest.polygon_column
    here, there = graph.draw(places), graph.draw(others)
    if here is None or there is None:
        return np.full(len(places), np.nan)
    system = here.kind == "polygons" and polygons and polygons.crs
    if not (graph.is_on_globe or (system and crs.is_geographic(system))):
        return np.asarray(np.hypot(*(here.xy - there.xy).T))
    return METRICS["great_circle"].between(
        *(np.column_stack([each.xy[:, 1].clip(-90, 90), each.xy[:, 0]]) for each in (here, there))
    )
