"""Sort and merge the pairs of an edge list, and find its components. Arrays are reused where they can be."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from netlasso.edge_lists.schemas import Merge
from netlasso.errors import Invalid
from netlasso.graphs.base import Edges
from netlasso.threads import map_blocks, slices

_KEY_BITS = 63
_SAMPLED_EDGES_PER_NODE = 2


def pack_pairs(n_nodes: int, source: NDArray[np.int32], target: NDArray[np.int32]) -> NDArray[np.int64]:
    """One number for each row: the bits of the lower end, of the higher end, and one for the direction."""
    pairs = np.empty(len(source), np.int64)

    def pack(rows: slice) -> None:
        one, other = source[rows], target[rows]
        low = np.minimum(one, other).astype(np.int64)
        pairs[rows] = (low << n_nodes.bit_length() | np.maximum(one, other)) << 1 | (one < other)

    map_blocks(pack, slices(len(pairs)))
    return pairs


def merge_pairs(
    n_nodes: int, pairs: NDArray[np.int64], weight: NDArray[np.float64], merge: Merge
) -> tuple[Edges, int]:
    """Make one edge of each pair, and count the pairs that came in both directions. Overwrites the arrays."""
    _sort(pairs, weight)
    change = pairs[1:] ^ pairs[:-1]
    n_reversed = int(np.count_nonzero(change == 1))
    repeats = np.flatnonzero(change <= 1) + 1
    del change
    if len(repeats):
        _merge_weights(pairs, weight, repeats, merge)
        pairs, weight = np.delete(pairs, repeats), np.delete(weight, repeats)
    bits = n_nodes.bit_length()
    low, high = np.empty((2, len(pairs)), np.int32)

    def unpack(rows: slice) -> None:
        low[rows], high[rows] = pairs[rows] >> (bits + 1), (pairs[rows] >> 1) & (2**bits - 1)

    map_blocks(unpack, slices(len(pairs)))
    return Edges(low, high, weight), n_reversed


def label_components(n_nodes: int, edges: Edges) -> NDArray[np.int32]:
    """A sample of the edges joins most nodes. Of the others, only those between its components matter."""
    sample = slice(None, None, max(1, len(edges.source) // (_SAMPLED_EDGES_PER_NODE * n_nodes)))
    rough = _components(n_nodes, edges.source[sample], edges.target[sample])

    def crossing(rows: slice) -> NDArray[np.int32]:
        ends = np.stack([rough.take(edges.source[rows]), rough.take(edges.target[rows])])
        return ends.compress(ends[0] != ends[1], axis=1)

    if sample.step == 1:
        return rough
    source, target = np.hstack(map_blocks(crossing, slices(len(edges.source))))
    return _components(int(rough.max()) + 1, source, target).take(rough)


def _components(n_nodes: int, source: NDArray[np.int32], target: NDArray[np.int32]) -> NDArray[np.int32]:
    adjacency = csr_array((np.ones(len(source)), (source, target)), shape=(n_nodes, n_nodes))
    return connected_components(adjacency, directed=False)[1]


def _sort(pairs: NDArray[np.int64], weight: NDArray[np.float64]) -> None:
    """`sort` is four times as fast as `argsort`, so each row's number rides in the last bits of its key."""
    if not len(pairs) or weight.min() == weight.max():
        pairs.sort()
        return
    row_bits, blocks = len(pairs).bit_length(), slices(len(pairs))
    lost_bits = max(0, int(pairs.max()).bit_length() + row_bits - _KEY_BITS)
    keys, weights = np.empty_like(pairs), weight.copy()

    def pack(rows: slice) -> None:
        keys[rows] = pairs[rows] >> lost_bits << row_bits | np.arange(rows.start, rows.stop)

    def gather(rows: slice) -> None:
        order = keys[rows] & (2**row_bits - 1)
        keys[rows], weight[rows] = pairs.take(order), weights.take(order)

    map_blocks(pack, blocks)
    keys.sort()
    map_blocks(gather, blocks)
    # Only pairs that differ in no more than the lost bits can still be out of order.
    pairs[:] = keys
    keys >>= lost_bits
    is_tied = np.append(keys[1:] == keys[:-1], False)
    ties = np.flatnonzero(is_tied | np.roll(is_tied, 1))
    order = ties[np.argsort(pairs[ties], kind="stable")]
    pairs[ties], weight[ties] = pairs[order], weight[order]


def _merge_weights(
    pairs: NDArray[np.int64], weight: NDArray[np.float64], repeats: NDArray[np.intp], merge: Merge
) -> None:
    """Put each repeated pair's weight in the place of its first."""
    is_involved = np.zeros(len(pairs), bool)
    is_involved[repeats] = is_involved[repeats - 1] = True
    weights = weight[is_involved]
    is_first = is_involved.copy()
    is_first[repeats] = False
    starts = np.flatnonzero(is_first[is_involved])
    if merge != "max":
        # Rounding makes a sum depend on its order, and the order of the file must not matter.
        weights = weights[np.lexsort((weights, pairs[is_involved] >> 1))]
    with np.errstate(over="ignore"):
        merged = (np.maximum if merge == "max" else np.add).reduceat(weights, starts)
    if not np.isfinite(merged).all():
        raise Invalid("The weights of a repeated pair overflow. Scale them down.", field="duplicates")
    weight[is_first] = merged / np.diff(starts, append=len(weights)) if merge == "mean" else merged
