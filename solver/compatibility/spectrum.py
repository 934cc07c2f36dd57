"""Spectral gaps: the second least eigenvalue of each cluster's Laplacian, with W = w^2 as in the paper."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from solver.arrays import AnyArray, Flags, Floats, Longs
from solver.cancellation import Check
from solver.compatibility.partition import Partition, adjacency

_LARGEST_DENSE = 200
_DENSE_ENTRIES_AT_ONCE = 1 << 21
# Relative to the largest degree, a gap below this is rounding.
_RESOLUTION = 1e-14
# A cluster is factored whole if its mean bandwidth is at most this many times the root of its size, as in
# the plane. The factor of a better connected one would be dense.
_FLAT_BANDWIDTH = 5
_RESIDUAL = 1e-3
# Each round takes its tolerance from the gap found so far.
_STEPS_PER_ROUND = (30, 300, 3000)


def spectral_gaps(partition: Partition, checkpoint: Check) -> tuple[Floats, Flags]:
    """Each cluster's gap, NaN for a single node; and whether it converged, or is only an upper bound."""
    piece, n_pieces = partition.pieces
    owner = np.empty(n_pieces, np.int64)
    owner[piece] = partition.cluster
    size = partition.count()
    connected = np.bincount(owner) == 1
    gaps, converged = np.where(size == 1, np.nan, 0.0), np.ones(len(size), np.bool_)

    # By size and then by cluster, so that clusters of one size are consecutive blocks on the diagonal.
    order = np.lexsort((partition.cluster, size[partition.cluster]))
    order = order[(connected & (size > 1))[partition.cluster[order]]]
    weights = adjacency(partition.inner)[order][:, order].power(2)
    laplacian = sparse.csr_array(sparse.diags_array(weights.sum(axis=1)) - weights)
    cluster = partition.cluster[order]
    node_size = size[cluster]
    start = 0
    while start < len(order):
        checkpoint()
        n = int(node_size[start])
        at_once = _DENSE_ENTRIES_AT_ONCE // n**2 if n <= _LARGEST_DENSE else 1
        end = min(start + at_once * n, int(np.searchsorted(node_size, n, side="right")))
        block, which = laplacian[start:end, start:end], cluster[start:end:n]
        if n <= _LARGEST_DENSE:
            gaps[which] = _dense_gaps(block, n)
        else:
            gaps[which], converged[which] = _sparse_gap(block, checkpoint)
        start = end
    largest_degree = np.zeros(len(size))
    np.maximum.at(largest_degree, cluster, laplacian.diagonal())
    gaps[gaps < _RESOLUTION * largest_degree] = 0.0
    return gaps, converged


def _dense_gaps(blocks: sparse.csr_array, n: int) -> Floats:
    entries = blocks.tocoo()
    stacked = np.zeros((blocks.shape[0], n))
    stacked[entries.row, entries.col % n] = entries.data
    return np.linalg.eigvalsh(stacked.reshape(-1, n, n))[:, 1].astype(float)


def _sparse_gap(laplacian: sparse.csr_array, checkpoint: Check) -> tuple[float, bool]:
    scale, n = float(laplacian.diagonal().max()), laplacian.shape[0]
    order = csgraph.reverse_cuthill_mckee(laplacian, symmetric_mode=True)
    laplacian = sparse.csr_array(laplacian[order][:, order] / scale)
    start = np.random.default_rng(0).normal(size=n)
    if _mean_bandwidth(laplacian) <= _FLAT_BANDWIDTH * np.sqrt(n):
        return scale * _by_factoring(laplacian, start), True
    gap, converged = _by_iterating(laplacian, start, checkpoint)
    return scale * gap, converged


def _mean_bandwidth(matrix: sparse.csr_array) -> float:
    first: Longs = np.minimum.reduceat(matrix.indices, matrix.indptr[:-1])
    return float(np.mean(np.arange(len(first)) - first))


def _by_factoring(laplacian: sparse.csr_array, start: Floats) -> float:
    """Lanczos on the pseudo-inverse, whose largest eigenvalue stands far from the rest."""
    solve = _inverse(laplacian)

    def apply(vector: Floats) -> Floats:
        image = solve(vector - vector.mean())
        return image - float(image.mean())

    inverse = linalg.LinearOperator(laplacian.shape, matvec=apply, dtype=np.float64)
    _, vectors = linalg.eigsh(inverse, k=1, which="LA", v0=start, tol=1e-8, ncv=10)
    return _rayleigh_quotient(laplacian, vectors[:, 0])


def _by_iterating(laplacian: sparse.csr_array, start: Floats, checkpoint: Check) -> tuple[float, bool]:
    """LOBPCG. The preconditioner keeps the degrees and the heaviest spanning tree, with any long tails."""
    tree = csgraph.minimum_spanning_tree(sparse.triu(laplacian, k=1, format="csr"))
    solve = _inverse(sparse.csr_array(tree + tree.T + sparse.diags_array(laplacian.diagonal())))

    def precondition(residual: Floats) -> Floats:
        checkpoint()
        return solve(residual)

    vector: AnyArray = start[:, None]
    constant = np.ones_like(vector)
    gap = _rayleigh_quotient(laplacian, start)
    for steps in _STEPS_PER_ROUND:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            _, vector = linalg.lobpcg(
                laplacian,
                vector,
                M=precondition,
                Y=constant,
                tol=_RESIDUAL * gap / 2,
                maxiter=steps,
                largest=False,
            )
        gap = _rayleigh_quotient(laplacian, vector[:, 0])
        if gap < _RESOLUTION or np.linalg.norm(laplacian @ vector - gap * vector) <= _RESIDUAL * gap:
            return gap, True
    return gap, False


def _inverse(matrix: sparse.csr_array) -> Callable[[Floats], Floats]:
    shifted = matrix + _RESOLUTION * sparse.eye_array(matrix.shape[0])
    # Minimum degree fills in half as much as COLAMD, but takes time quadratic in the degree of a hub.
    has_hub = np.diff(matrix.indptr).max() > 10 * np.sqrt(matrix.shape[0])
    factors = linalg.splu(
        sparse.csc_array(shifted),
        permc_spec="COLAMD" if has_hub else "MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    return factors.solve


def _rayleigh_quotient(laplacian: sparse.csr_array, vector: Floats) -> float:
    """As a sum of squares over the edges, which keeps the digits of a tiny gap."""
    entries = laplacian.tocoo()
    energy = -entries.data @ (vector[entries.row] - vector[entries.col]) ** 2 / 2
    return float(energy / (len(vector) * vector.var()))
