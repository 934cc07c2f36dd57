from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True)
class EdgeList:
    """`nodes` is sorted as text. Edges index it, each once, in order, with `source < target`."""

    nodes: pl.Series
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64]

    @classmethod
    def from_frames(cls, frames: Mapping[str, pl.DataFrame]) -> Self:
        source, target, weight = (column.to_numpy(writable=True) for column in frames["edges"])
        return cls(frames["nodes"]["node"], source, target, weight)

    def to_frames(self) -> dict[str, pl.DataFrame]:
        edges = pl.DataFrame({"source": self.source, "target": self.target, "weight": self.weight})
        return {"nodes": self.nodes.to_frame("node"), "edges": edges}
