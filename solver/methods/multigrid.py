"""An approximate inverse of `D' 2 capacity D + diagonal`: one cycle of aggregation multigrid."""

import math

import numpy as np

from solver.arrays import Floats, Indices, Ints
from solver.graphs import forest
from solver.graphs.network import Network, contract
from solver.kernels.jit import inline, kernel
from solver.kernels.simd import FOUR, ONE, TWO, Shape, load, store, zeros
from solver.problems.costs.expansion import row_sums

_LARGEST_GROUP = 8
# A coarser level must keep at most this share of the nodes.
_MOST_KEPT = 0.8
_PRODUCT, _FORWARD, _BACKWARD = range(3)


class Multigrid:
    """The levels depend on the graph alone, so they serve every `set_diagonal`."""

    def __init__(self, network: Network) -> None:
        self._network, self._inverse = network, np.empty((0, 0))
        self._degree = _degrees(network)
        starts = np.searchsorted(network.source, np.arange(network.n_nodes + 1, dtype=np.uint32))
        self._starts = starts.astype(np.uint32)
        self._coarse: tuple[Ints, Multigrid] | None = None
        heaviest_first, _ = forest.by_falling_slack(-np.minimum(network.capacity, 1e38).astype(np.float32))
        group, n_groups, _ = forest.small_groups(network, heaviest_first, _LARGEST_GROUP)
        if n_groups <= _MOST_KEPT * len(group):
            coarse = contract(network, group, n_groups).coarse
            # A shift in steps strains the edges more than the smooth one that it stands for.
            softer = coarse._replace(capacity=coarse.capacity * math.sqrt(n_groups / len(group)))
            self._coarse = group, Multigrid(softer)

    def set_diagonal(self, diagonal: Floats) -> None:
        self._inverse = 1 / np.maximum(diagonal + self._degree[:, None], 1e-300)
        if self._coarse:
            group, coarse = self._coarse
            coarse.set_diagonal(row_sums(diagonal, group, len(coarse._degree)))

    def edge_product(self, x: Floats) -> Floats:
        """The gradient of the edge term at `x`."""
        product = np.zeros_like(x)
        _run(_PRODUCT, self._network, self._starts, self._inverse, x, product)
        return product

    def solve(self, right: Floats) -> Floats:
        """Gauss-Seidel forward, the coarser levels, then backward, which keeps the whole symmetric."""
        x, residual = right.copy(), np.zeros_like(right)
        _run(_FORWARD, self._network, self._starts, self._inverse, x, residual)
        if self._coarse:
            group, coarse = self._coarse
            x += coarse.solve(row_sums(residual, group, len(coarse._degree))).take(group, axis=0)
        residual[:] = right
        _run(_BACKWARD, self._network, self._starts, self._inverse, x, residual)
        return x


@kernel
def _degrees(network: Network) -> Floats:
    degree = np.zeros(network.n_nodes)
    for e in range(len(network.source)):
        degree[network.source[e]] += 2 * network.capacity[e]
        degree[network.target[e]] += 2 * network.capacity[e]
    return degree


@kernel
def _run(task: int, network: Network, starts: Indices, inverse: Floats, x: Floats, other: Floats) -> None:
    width = x.shape[1]
    # Constant widths let the compiler drop the loops over a row.
    if width == 1:
        _pass(task, network, starts, inverse, ONE, len(ONE), x, other)
    elif width == 2:
        _pass(task, network, starts, inverse, TWO, len(TWO), x, other)
    else:
        _pass(task, network, starts, inverse, FOUR, width, x, other)


@inline
def _pass(
    task: int,
    network: Network,
    starts: Indices,
    inverse: Floats,
    shape: Shape,
    width: int,
    x: Floats,
    other: Floats,
) -> None:
    """Forward, `x` starts as the right side and `other` gets the residual. Backward, `other` is that side."""
    _, source, target, capacity = network
    if task == _FORWARD:
        for i in range(np.uint32(len(x))):
            for j in range(width // len(shape)):
                at = i * width + j * len(shape)
                value = load(shape, x, at) * load(shape, inverse, at)
                store(x, at, value)
                value = 2.0 * value
                for e in range(starts[i], starts[i + 1]):
                    far = target[e] * width + j * len(shape)
                    store(x, far, load(shape, x, far) + capacity[e] * value)
    for e in range(len(source)):
        for j in range(width // len(shape)):
            near, far = source[e] * width + j * len(shape), target[e] * width + j * len(shape)
            if task == _FORWARD:
                store(other, near, load(shape, other, near) + 2 * capacity[e] * load(shape, x, far))
            elif task == _BACKWARD:
                store(other, far, load(shape, other, far) + 2 * capacity[e] * load(shape, x, near))
            else:
                pull = 2 * capacity[e] * (load(shape, x, near) - load(shape, x, far))
                store(other, near, load(shape, other, near) + pull)
                store(other, far, load(shape, other, far) - pull)
    for k in range(len(x) if task == _BACKWARD else 0):
        row = np.uint32(len(x) - 1 - k)
        for j in range(width // len(shape)):
            here, pull = row * width + j * len(shape), zeros(shape)
            for e in range(starts[row], starts[row + 1]):
                pull += capacity[e] * load(shape, x, target[e] * width + j * len(shape))
            store(x, here, (load(shape, other, here) + 2.0 * pull) * load(shape, inverse, here))
