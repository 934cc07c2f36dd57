"""A tuned two-class job, beside the same job in the checkout that `NETLASSO_EARLIER` names.

Each runs this file as a script, so it imports `netlasso` and nothing else of the project.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from benchmarks.figures import Figure

N_NODES = 500_000


def measure(seed: int) -> list[Figure]:
    from benchmarks.figures import Figure

    seconds, score = _in_checkout(Path(__file__).parents[2], seed)
    what, scored = f"A tuned two-class job on {N_NODES:,} places", "Its Brier score on new places"
    if not (earlier := os.environ.get("NETLASSO_EARLIER")):
        return [Figure(what, seconds, "s"), Figure(scored, score, "")]
    seconds_before, score_before = _in_checkout(Path(earlier), seed)
    return [
        Figure(what, seconds, "s", seconds_before, "commit 35e35f0", at_most=0.2),
        Figure(scored, score, "", score_before, "commit 35e35f0", at_most=1.005),
    ]


def _in_checkout(root: Path, seed: int) -> list[float]:
    if not (root / "netlasso").is_dir():
        raise FileNotFoundError(f"{root} is not a checkout of netlasso.")
    command = [sys.executable, "-P", __file__, str(N_NODES), str(seed)]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(root.resolve())})
    return list(json.loads(output))


def _places(random: np.random.Generator, count: int) -> pl.DataFrame:
    """The odds vary in waves, and jump along a diagonal."""
    x, y = random.random((2, count))
    logit = 2 * np.sin(9 * x) * np.cos(7 * y) + np.sign(x - y)
    return pl.DataFrame({"x": x, "y": y, "label": np.where(logit > random.logistic(size=count), "yes", "no")})


def _run(count: int, seed: int) -> tuple[float, float]:
    import netlasso

    random, graph = np.random.default_rng(seed), {"x": "x", "y": "y"}
    # Compiles the kernels, and loads the libraries.
    netlasso.fit(_places(random, 1000), graph, target="label", progress=False)
    table, new = _places(random, count), _places(random, 50_000)
    started = time.perf_counter()
    model = netlasso.fit(table, graph, target="label", progress=False)
    seconds = time.perf_counter() - started
    miss = (
        model.predict(new.drop("label"))["probabilities.yes"].to_numpy() - (new["label"] == "yes").to_numpy()
    )
    return seconds, float(2 * np.mean(miss**2))


if __name__ == "__main__":
    print(json.dumps(_run(*map(int, sys.argv[1:]))))
