"""This package's part of `make bench`."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

import solver
from app.client import Client
from benchmarks import hardware, page, results
from benchmarks.client import own_stack
from benchmarks.interfaces import towns
from benchmarks.interfaces.library import Library
from benchmarks.interfaces.remote import Action, Remote, Spec
from benchmarks.tables import markdown

NAMES = ["interfaces"]

_SIZES = (500, 30_000)
_ENOUGH_SECONDS, _MOST_RUNS = 1.0, 20
_VALUE: Spec = {"target": "level", "lambda": 0.3}
_REGRESSION: Spec = {"target": "price", "features": towns.FEATURES, "lambda": 1.0}
# With whether the graph is uploaded.
_FITS: dict[str, tuple[Spec, bool]] = {
    "One value per node": (_VALUE, True),
    "Its path": (_VALUE | {"lambda": "path"}, True),
    "20 clusters": ({"target": "level", "n_clusters": 20}, True),
    "Three classes": ({"target": "kind", "lambda": 0.3}, True),
    "A regression, on coordinates": (_REGRESSION, False),
    "The same with `auto`": (_REGRESSION | {"lambda": "auto"}, False),
}


def main(options: argparse.Namespace) -> None:
    path = options.results.with_stem(f"{options.results.stem}-interfaces")
    if not (options.docs or options.report):
        solver.warm_up()
        with own_stack() as stack:
            rows = [row for n_nodes in _SIZES for row in measure(stack.url, n_nodes, options.seed)]
        results.write_entry(path, "interfaces", {"rows": rows, "hardware": hardware.describe()})
    if (stored := results.read_entries(path).get("interfaces")) is None:
        return
    table = markdown(["Milliseconds", "Nodes", "Library", "HTTP", "Client", "Command line"], stored["rows"])
    if options.docs:
        parts = [f"Measured on {stored['hardware']}.", table]
        page.replace_results(page.named("capacity"), parts, block="interfaces")
    else:
        print(f"\n{table}")


def measure(url: str, n_nodes: int, seed: int) -> list[list[str]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        httpx.Client(base_url=url, timeout=600, trust_env=False) as http,
        Client(url) as client,
    ):
        made = towns.make(n_nodes, seed, Path(folder))
        features = _features(Library(made), Remote(http, client, made))
        return [[what, f"{n_nodes:,}", *map(_milliseconds, actions)] for what, *actions in features]


def _features(
    library: Library, remote: Remote
) -> Iterator[tuple[str, Action, Action, Action, Action | None]]:
    value_job, value_model = remote.job(_VALUE, uploads_graph=True), library.model(_VALUE, uploads_graph=True)
    job, model = remote.job(_REGRESSION, uploads_graph=False), library.model(_REGRESSION, uploads_graph=False)
    for what, (spec, uploads) in _FITS.items():
        yield what, library.fit(spec, uploads_graph=uploads), *remote.fit(spec, uploads_graph=uploads)
    yield "Diagnostics", library.diagnose(value_model), *remote.diagnose(value_job)
    yield "Download the regression's nodes", model.nodes, *remote.download(job)
    yield "Predict as many new rows", library.predict(model), *remote.predict(job)
    yield "Predict one", library.predict_one(model), *remote.predict_one(job)


def _milliseconds(action: Action | None) -> str:
    taken: list[float] = []
    while action and sum(taken) < _ENOUGH_SECONDS and len(taken) < _MOST_RUNS:
        started = time.perf_counter()
        action()
        taken.append(time.perf_counter() - started)
    return f"{float(f'{1000 * min(taken):.3g}'):,g}" if taken else ""
