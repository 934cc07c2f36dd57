"""Matches a table's node ids to a graph's."""

from bisect import bisect_left

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlasso.errors import Invalid, quoted
from netlasso.spec import IdMatch

UNKNOWN = -1
EXAMPLES = 3

Positions = NDArray[np.int64]

# A binary search for one id takes as long as hashing this many nodes, and starting to hash as long as ten.
_NODES_PER_SEARCH, _SEARCHES_TO_START = 500, 10


class Index:
    """Finds ids among `nodes`, which are sorted as text. What it works out of those serves later calls."""

    def __init__(self, nodes: pl.Series) -> None:
        self._nodes, self._n_asked = nodes, 0
        self._hashes: dict[int, tuple[NDArray[np.int64], Positions]] = {}
        self._loose_nodes: pl.Series | None = None

    def locate(self, ids: pl.Series) -> Positions:
        """The position of each id, or `UNKNOWN`."""
        nodes = self._nodes
        if ids.null_count() == len(ids):
            return np.full(len(ids), UNKNOWN)
        self._n_asked += len(ids)
        if self._n_asked <= _SEARCHES_TO_START + len(nodes) // _NODES_PER_SEARCH:
            return _search(ids, nodes)
        # Merging sorted hashes takes a third of the time of a join, which misses the cache for every id.
        shift = max(len(ids), len(nodes)).bit_length()
        if shift not in self._hashes:
            self._hashes[shift] = _sorted_hashes(nodes, shift)
        (wanted, id_places), (known, node_places) = _sorted_hashes(ids, shift), self._hashes[shift]
        nearest = np.minimum(known.searchsorted(wanted), len(nodes) - 1)
        positions = np.empty(len(ids), np.int64)
        positions[id_places] = np.where(known[nearest] == wanted, node_places[nearest], UNKNOWN)
        differs = nodes[np.maximum(positions, 0)].ne_missing(ids).to_numpy()
        collided = np.flatnonzero(differs & (positions != UNKNOWN))
        positions[collided] = _search(ids[collided], nodes)
        return positions

    def match(self, ids: pl.Series, id_match: IdMatch | None) -> Positions:
        """Like `locate`, under a rule. Without one, refuse ids on which the rules would disagree."""
        positions = self.locate(ids)
        strays = np.flatnonzero(positions == UNKNOWN)
        if id_match in ("exact", "row") or len(strays) == ids.null_count():
            return positions
        near = self._near(ids.gather(strays))
        if near.is_empty():
            return positions
        if id_match is None:
            raise _undecided(near)
        _refuse_ambiguous(near)
        positions[strays[near["stray"].to_numpy()]] = near["position"].to_numpy()
        return positions

    def share_matching_loosely(self, ids: pl.Series) -> float:
        strays = ids.filter(self.locate(ids) == UNKNOWN)
        n_unmatched = len(strays) and len(strays) - len(self._near(strays))
        return 1 - n_unmatched / len(ids)

    def _near(self, strays: pl.Series) -> pl.DataFrame:
        if self._loose_nodes is None:
            self._loose_nodes = _loosened(self._nodes)
        return _near_matches(strays, self._nodes, self._loose_nodes)


def locate(ids: pl.Series, nodes: pl.Series) -> Positions:
    return Index(nodes).locate(ids)


def unify_spellings(ids: pl.Series) -> pl.Series:
    """Give ids that match loosely the first of their spellings, in text order."""
    spellings = pl.DataFrame({"id": ids, "key": _loosened(ids)})
    return spellings.select(pl.col("id").min().over("key")).to_series()


def _search(ids: pl.Series, nodes: pl.Series) -> Positions:
    def position(name: str) -> int:
        nearest = bisect_left(range(len(nodes) - 1), name, key=nodes.item)
        return nearest if nodes.item(nearest) == name else UNKNOWN

    return np.array([UNKNOWN if name is None else position(name) for name in ids.to_list()], np.int64)


def _sorted_hashes(ids: pl.Series, shift: int) -> tuple[NDArray[np.int64], Positions]:
    """Also the places of their ids, which ride in the low bits: `sort` is far faster than `argsort`."""
    keys = ids.hash().to_numpy().view(np.int64) << shift
    keys |= np.arange(len(ids))
    keys.sort()
    return keys >> shift, keys & ((1 << shift) - 1)


def _loosened(ids: pl.Series) -> pl.Series:
    """Ids without case, leading zeros and a trailing `.0`."""
    return ids.str.to_lowercase().str.strip_suffix(".0").str.replace(r"^0+(.)", "${1}")


def _near_matches(strays: pl.Series, nodes: pl.Series, loosened_nodes: pl.Series) -> pl.DataFrame:
    """Each stray id that matches loosely, with the first and the last node that it matches."""
    table = pl.DataFrame({"id": strays, "key": _loosened(strays)}).with_row_index("stray")
    graph = (
        pl.DataFrame({"node": nodes, "key": loosened_nodes})
        .with_row_index("position")
        .join(table, on="key", how="semi", maintain_order="left")
        .group_by("key")
        .agg(pl.col("position", "node").first(), rival=pl.col("node").last())
    )
    return table.join(graph, on="key", maintain_order="left")


def _undecided(near: pl.DataFrame) -> Invalid:
    distinct = near.unique("id", maintain_order=True)
    shown = distinct.head(EXAMPLES)
    return Invalid(
        f"{len(distinct):,} of the dataset's node ids differ from the graph's only in case, leading zeros "
        f"or a trailing '.0': the dataset has {quoted(shown['id'])} where the graph has "
        f'{quoted(shown["node"])}. Set "id_match": "loose" if they are the same nodes, or "exact" if not.',
        field="id_match",
    )


def _refuse_ambiguous(near: pl.DataFrame) -> None:
    ambiguous = near.filter(pl.col("node") != pl.col("rival"))
    if not ambiguous.is_empty():
        stray, node, rival = ambiguous.select("id", "node", "rival").row(0)
        raise Invalid(
            f"The id {quoted([stray])} loosely matches several nodes: {quoted([node, rival])}. "
            "Spell it as the graph does.",
            field="id_match",
            value=stray,
        )
