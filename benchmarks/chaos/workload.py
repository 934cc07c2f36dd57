"""The jobs of a chaos run, on generated grids."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmarks.chaos.client import Client, Json

_SMALL_SIDE, _MEDIUM_SIDE, _LARGE_SIDE = 14, 70, 300


@dataclass(frozen=True)
class Workload:
    """Specs, each with a `name` of its own. None depends on the clock, so each has one right result."""

    quick: list[Json]
    # For each phase that a fault aims at, a job that stays in it long enough.
    lingering: dict[str, Json]
    # Only its time limit would end this one.
    endless: Json


def upload(client: Client, random: np.random.Generator) -> Workload:
    small, medium, large = (_grid(client, side, random) for side in (_SMALL_SIDE, _MEDIUM_SIDE, _LARGE_SIDE))
    regression = {"features": ["u", "v"], "lambda": 1.0}
    quick = {
        "values": small | {"lambda": 0.3},
        "medians": small | {"lambda": 0.5, "loss": "absolute"},
        "regressions": small | regression,
        "classes": small | {"lambda": 0.1, "target": "side"},
        "neighbors": small | {"lambda": 0.3, "graph": {"columns": ["row", "column"], "k": 5}},
        "list of lambdas": small | regression | {"lambda": [0.1, 1.0, 3.0]},
        "path": small | {"lambda": "path"},
        "auto": small | {"lambda": "auto"},
    }
    lingering = {
        "tuning": medium | {"lambda": "auto"},
        "helping": medium | {"lambda": "auto", "seed": 1, "boost": False},
        "solving": medium | regression | {"lambda": [1.0, 3.0, 10.0, 30.0]},
        "sharded": medium | regression | {"lambda": [1.0, 3.0, 10.0], "shards": 2},
        "storing": large | {"lambda": 0.01},
    }
    return Workload(
        quick=[spec | {"name": name} for name, spec in quick.items()],
        lingering={phase: spec | {"name": f"long in {phase}"} for phase, spec in lingering.items()},
        endless=large | regression | {"name": "endless", "lambda": 30.0, "tolerance": 1e-300},
    )


def _grid(client: Client, side: int, random: np.random.Generator) -> Json:
    """Two halves with different levels and slopes, and a label on four nodes in five."""
    nodes = np.arange(side**2)
    row, column = np.divmod(nodes, side)
    across, down = nodes[column < side - 1], nodes[row < side - 1]
    edges = pl.DataFrame({"source": np.r_[across, down], "target": np.r_[across + 1, down + side]})
    u, v, noise = random.normal(size=(3, len(nodes)))
    east = column >= side // 2
    y = np.where(east, 3 + u, -v) + 0.3 * noise
    y[random.random(len(nodes)) < 0.2] = np.nan
    places = {"row": row + random.random(len(nodes)), "column": column + random.random(len(nodes))}
    rows = pl.DataFrame(
        {"id": nodes, "u": u, "v": v, "y": y, "side": np.where(east, "east", "west")} | places
    )
    return {
        "graph": client.call("POST", "/v1/graphs", content=edges.write_csv()).json()["id"],
        "dataset": client.call("POST", "/v1/datasets", content=rows.fill_nan(None).write_csv()).json()["id"],
        "target": "y",
    }
