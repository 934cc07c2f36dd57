"""Inputs of a kind that no other benchmark has: towns of uneven size, joined by a triangulation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.spatial import Delaunay

FEATURES = ["size", "age", "lot"]
PLACE = {"latitude": "lat", "longitude": "long"}


@dataclass(frozen=True)
class Towns:
    """A node's id is its row's number. Three rows in ten of `table` have no labels, and `new` has none."""

    table: pl.DataFrame
    edges: pl.DataFrame
    new: pl.DataFrame
    folder: Path

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.csv"


def make(n_nodes: int, seed: int, folder: Path) -> Towns:
    random = np.random.default_rng(seed)
    centers, spreads = random.uniform([45, 5], [50, 15], (30, 2)), random.lognormal(-2, 0.5, 30)
    levels, slopes, shares = (
        random.normal(size=30),
        random.normal(0.5, 0.3, (30, 3)),
        random.dirichlet([1] * 30),
    )
    town = random.choice(30, 2 * n_nodes, p=shares)
    place = centers[town] + spreads[town, None] * random.normal(size=(len(town), 2))
    values, noise = random.normal(size=(len(town), 3)), random.standard_t(5, len(town)) / 3
    rows = pl.DataFrame(np.hstack([place, values]).round(5), [*PLACE.values(), *FEATURES])
    labels = pl.DataFrame(
        {
            "level": (levels[town] + noise).round(4),
            "price": (levels[town] + (slopes[town] * values).sum(axis=1) + noise).round(4),
            "kind": np.array(["flat", "house", "villa"])[np.digitize(levels[town] + noise, [-0.5, 0.5])],
        }
    )
    labels = labels.select(
        pl.when(pl.lit(pl.Series(random.random(len(town)) < 0.7))).then(pl.all()).name.keep()
    )
    corners = Delaunay(place[:n_nodes]).simplices
    pairs = np.unique(np.sort(np.vstack([corners[:, :2], corners[:, 1:], corners[:, ::2]])), axis=0)
    table = rows.hstack(labels).head(n_nodes).with_row_index("id")
    towns = Towns(table, pl.DataFrame(pairs, ["source", "target"]), rows.tail(n_nodes), folder)
    for name in ("table", "edges", "new"):
        getattr(towns, name).write_csv(towns.file(name))
    return towns
