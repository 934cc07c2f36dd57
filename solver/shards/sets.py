"""Connected sets that reach across shards."""

from dataclasses import dataclass

import numpy as np

from solver.arrays import Floats, Ints, Longs
from solver.graphs.graph import Graph
from solver.graphs.halo import Sets
from solver.graphs.network import group_means
from solver.shards.links import Links

_PER_SHARD = 2**32


@dataclass(frozen=True)
class SharedSets(Sets):
    links: Links
    # Each set's number among those that cross a boundary, or -1.
    shared: Longs
    n_shared: int

    @classmethod
    def of(cls, links: Links, label: Ints, count: int, same: Longs) -> SharedSets:
        """A row of `same` is a set here, another shard, and its number for a part of that set."""
        pairs = np.column_stack([links.rank * _PER_SHARD + same[:, 0], same[:, 1] * _PER_SHARD + same[:, 2]])
        keys, ends = np.unique(np.concatenate(links.gather(pairs)), return_inverse=True)
        joined = Graph(len(keys), *ends.reshape(-1, 2).T).components() if len(keys) else np.empty(0, np.int32)
        n_shared, is_here = int(joined.max(initial=-1)) + 1, keys // _PER_SHARD == links.rank
        # Sets here that are joined through other shards become one.
        identity = n_shared + np.arange(count)
        identity[keys[is_here] % _PER_SHARD] = joined[is_here]
        is_used = np.bincount(identity) > 0
        kept, number = np.flatnonzero(is_used), (is_used.cumsum() - 1).astype(np.int32)
        return cls(
            number[identity].take(label), len(kept), links, np.where(kept < n_shared, kept, -1), n_shared
        )

    def completed(self, rows: Floats, owner: Ints) -> tuple[Floats, Ints]:
        """In the shards' order, so that each works out the very same numbers."""
        is_shared = self.shared[owner] >= 0
        all_rows = np.concatenate(
            self.links.gather(np.column_stack([rows[is_shared], self.shared[owner[is_shared]]]))
        )
        here = np.full(self.n_shared, -1, np.int32)
        here[self.shared[self.shared >= 0]] = np.flatnonzero(self.shared >= 0)
        theirs = here[all_rows[:, -1].astype(np.int64)]
        return np.vstack([rows[~is_shared], all_rows[theirs >= 0, :-1]]), np.append(
            owner[~is_shared], theirs[theirs >= 0]
        )

    def sums(self, values: Floats) -> Floats:
        rows, owner = self._parts(values.reshape(self.count, -1))
        sums = np.where(self.shared[:, None] >= 0, 0.0, values.reshape(self.count, -1))
        np.add.at(sums, owner, rows)
        return sums.reshape(values.shape)

    def means(self, means: Floats, weights: Floats) -> Floats:
        rows, owner = self._parts(np.column_stack([means, weights]))
        pooled, _ = group_means(rows[:, :-1].copy(), rows[:, -1].copy(), owner, self.count)
        return np.where(self.shared[:, None] >= 0, pooled, means)

    def spread_changes(self, before: Floats, x: Floats) -> None:
        member = np.empty(self.count, np.int64)
        member[self.label] = np.arange(len(x))
        rows, owner = self._parts(np.where(x[member] == before[member], np.nan, x[member]))
        changed = np.full((self.count, x.shape[1]), np.nan)
        np.fmax.at(changed, owner, rows)
        np.copyto(x, changed[self.label], where=~np.isnan(changed)[self.label])

    def numbers(self) -> Longs:
        """For each node, one that all its set's nodes have, and no others in any shard."""
        own = (self.links.rank + 1) * _PER_SHARD + np.arange(self.count)
        return np.where(self.shared >= 0, self.shared, own)[self.label]

    def _parts(self, values: Floats) -> tuple[Floats, Ints]:
        """Every shard's row for each of the sets that are shared."""
        shared = np.flatnonzero(self.shared >= 0).astype(np.int32)
        return self.completed(values[shared], shared)
