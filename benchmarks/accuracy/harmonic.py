"""Harmonic label propagation (Zhu, Ghahramani and Lafferty), solved exactly."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from benchmarks.accuracy.tasks import Mask, Task
from benchmarks.graphs import simple_edges
from benchmarks.instance import Floats


def adjacency_of(task: Task) -> tuple[sparse.csr_array, NDArray[np.intp]]:
    """Also each row's node."""
    assert task.edges is not None
    ids = pl.concat([task.table["id"], *task.edges]).cast(int).to_numpy()
    names, numbers = np.unique(ids, return_inverse=True)
    edges = simple_edges(len(names), *numbers[len(task.table) :].reshape(2, -1))
    upper = sparse.csr_array((edges.weight, (edges.source, edges.target)), shape=(len(names), len(names)))
    return sparse.csr_array(upper + upper.T), numbers[: len(task.table)]


def propagate(task: Task, labeled: Mask) -> Floats:
    """Each unlabeled node is the mean of its neighbors. Gives the test rows, with NaN where no label reaches.

    Nodes that have edges but no row carry labels along, as they do in the service.
    """
    adjacency, nodes = adjacency_of(task)
    n_nodes = adjacency.shape[0]
    laplacian = sparse.csr_array(sparse.diags_array(adjacency.sum(axis=1)) - adjacency)

    fixed, labels = nodes[labeled], task.truth[labeled, None]
    _, component = connected_components(adjacency)
    free = np.setdiff1d(np.flatnonzero(np.isin(component, component[fixed])), fixed)
    classes = np.unique(labels)
    boundary = (labels == classes).astype(float) if task.has_classes else labels
    pull = np.asarray(adjacency[free][:, fixed] @ boundary)
    values = splu(laplacian[free][:, free].tocsc()).solve(pull)

    predictions = np.full(n_nodes, np.nan)
    predictions[free] = classes[values.argmax(axis=1)] if task.has_classes else values[:, 0]
    return predictions[nodes[~labeled]]
