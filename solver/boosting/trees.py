"""Decision trees as flat arrays, which score rows without the library that grew them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from solver.arrays import AnyArray, Floats, Ints, Singles
from solver.kernels.jit import kernel

DEPTH = 6
# Rows go down a tree side by side, so that none waits for its own last step.
_ROWS_AT_ONCE = 32
_TREES_AT_ONCE = 100


class Trees(NamedTuple):
    """At a node, a row goes to `child` if its `column` is below `threshold`, and else to the node after that.

    A leaf is its own child, with an infinite threshold.
    """

    column: Ints
    threshold: Singles
    child: Ints
    value: Floats
    # For each tree, its first node and the output that it adds to.
    root: Ints
    output: Ints

    @classmethod
    def joined(cls, parts: Sequence[Trees]) -> Trees:
        firsts = np.cumsum([0, *(len(each.child) for each in parts)], dtype=np.int32)
        moved = (
            each._replace(child=each.child + first, root=each.root + first)
            for each, first in zip(parts, firsts, strict=False)
        )
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def first(self, count: int) -> Trees:
        end = self.root[count] if count < len(self.root) else len(self.child)
        nodes = self.column[:end], self.threshold[:end], self.child[:end], self.value[:end]
        return Trees(*nodes, self.root[:count], self.output[:count])

    def sums(self, inputs: Singles, n_outputs: int) -> Floats:
        """`inputs` must be finite."""
        return _walk(self, np.ascontiguousarray(inputs), n_outputs)

    def averaged(self, inputs: Singles) -> Trees:
        """The same trees, with each inner node's value the mean over the rows that pass it."""
        visits, rows = np.zeros(len(self.child)), np.arange(len(inputs))[:, None]
        for first in range(0, len(self.root), _TREES_AT_ONCE):
            at = self.root[None, first : first + _TREES_AT_ONCE]
            for _ in range(DEPTH):
                at, before = self.child[at] + (inputs[rows, self.column[at]] >= self.threshold[at]), at
                np.add.at(visits, at[at != before], 1.0)
        inner, value = np.flatnonzero(self.threshold != np.inf), self.value.copy()
        left = self.child[inner]
        # Half a row each way stands in where none passes.
        share = (visits[left] + 0.5) / (visits[left] + visits[left + 1] + 1)
        for _ in range(DEPTH):
            value[inner] = share * value[left] + (1 - share) * value[left + 1]
        return self._replace(value=value)

    def credits(self, inputs: Singles, n_outputs: int) -> Floats:
        """By row, output and input: how the splits on that input change the value along the row's paths."""
        return _credit(self, np.ascontiguousarray(inputs), n_outputs)

    def is_sound(self, n_inputs: int, n_outputs: int) -> bool:
        """Whether every index is within its array, which the kernel does not check."""
        types = map(np.dtype, ["i4", "f4", "i4", "f8", "i4", "i4"])
        n_nodes, arrays = len(self.child), list[AnyArray](self)
        shapes = [(n_nodes,)] * 4 + [self.root.shape] * 2
        if [(each.dtype, each.shape) for each in arrays] != list(zip(types, shapes, strict=True)):
            return False
        last_child = self.child + (self.threshold != np.inf).astype(np.int64)
        ranges = (self.column, n_inputs), (self.child, n_nodes), (last_child, n_nodes), (self.root, n_nodes)
        return all(((each >= 0) & (each < end)).all() for each, end in (*ranges, (self.output, n_outputs)))


@kernel
def _walk(trees: Trees, inputs: Singles, n_outputs: int) -> Floats:
    sums, at = np.zeros((len(inputs), n_outputs)), np.empty(_ROWS_AT_ONCE, np.uint32)
    column, threshold, child, value, root, output = trees
    for begin in range(0, len(inputs), _ROWS_AT_ONCE):
        rows, own = inputs[begin : begin + _ROWS_AT_ONCE], sums[begin : begin + _ROWS_AT_ONCE]
        for tree in range(len(root)):
            at[: len(rows)] = root[tree]
            for _ in range(DEPTH):
                for r in range(np.uint32(len(rows))):
                    node = at[r]
                    at[r] = child[node] + (rows[r, np.uint32(column[node])] >= threshold[node])
            for r in range(np.uint32(len(rows))):
                own[r, np.uint32(output[tree])] += value[at[r]]
    return sums


@kernel
def _credit(trees: Trees, inputs: Singles, n_outputs: int) -> Floats:
    credits, at = np.zeros((len(inputs), n_outputs, inputs.shape[1])), np.empty(_ROWS_AT_ONCE, np.uint32)
    column, threshold, child, value, root, output = trees
    for begin in range(0, len(inputs), _ROWS_AT_ONCE):
        rows, own = inputs[begin : begin + _ROWS_AT_ONCE], credits[begin : begin + _ROWS_AT_ONCE]
        for tree in range(len(root)):
            at[: len(rows)], c = root[tree], np.uint32(output[tree])
            for _ in range(DEPTH):
                for r in range(np.uint32(len(rows))):
                    node = at[r]
                    asked = np.uint32(column[node])
                    at[r] = child[node] + (rows[r, asked] >= threshold[node])
                    own[r, c, asked] += value[at[r]] - value[node]
    return credits
