"""The dashboard's result page at 100,000 nodes, in the `chromium` on PATH."""

import shutil
import statistics
import time

import numpy as np
import polars as pl
from playwright.sync_api import Browser, sync_playwright

from benchmarks.client import connect, own_stack
from benchmarks.figures import Figure

_ROWS, _COLUMNS, _REGION = 250, 400, 50
_COLORINGS = ["Cluster", "Coefficient: intercept", "Label", "Prediction"]
_DRAWN = "() => document.querySelector('.nodes[aria-busy=false]')"
_PAINTED = "new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


def measure(seed: int) -> list[Figure]:
    with own_stack() as stack, connect(stack.url) as service, sync_playwright() as playwright:
        spec = service.upload(*_problem(seed)) | {"target": "value", "lambda": [0.5, 1], "tolerance": 1e-3}
        graphs = {"on coordinates": {"columns": ["x", "y"], "k": 4}, "in a layout": spec["graph"]}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        figures = []
        for name, graph in graphs.items():
            job = service.create("/v1/jobs", json=spec | {"graph": graph})["id"]
            service.wait_for(f"/v1/jobs/{job}")
            times = _visit(browser, f"{stack.url}/#/jobs/{job}")
            figures += [
                Figure(f"Dashboard, 100,000 nodes {name}: {what}", times[what], "s") for what in times
            ]
    return figures


def _problem(seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A grid of level regions under noise."""
    rng = np.random.default_rng(seed)
    grid = np.arange(_ROWS * _COLUMNS).reshape(_ROWS, _COLUMNS)
    source = np.concatenate([grid[:, :-1].ravel(), grid[:-1].ravel()])
    target = np.concatenate([grid[:, 1:].ravel(), grid[1:].ravel()])
    y, x = np.divmod(grid.ravel(), _COLUMNS)
    values = rng.normal(size=grid.shape)[y // _REGION, x // _REGION] + 0.3 * rng.normal(size=grid.size)
    rows = pl.DataFrame({"node": grid.ravel(), "x": x, "y": y, "value": values})
    return pl.DataFrame({"source": source, "target": target}), rows


def _visit(browser: Browser, address: str) -> dict[str, float]:
    """With an empty cache, to a job that nobody has looked at."""
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:

        def seconds_until_painted(started: float) -> float:
            page.wait_for_function(_DRAWN)
            page.evaluate(_PAINTED)
            return time.perf_counter() - started

        started = time.perf_counter()
        page.goto(address)
        load, recolorings = seconds_until_painted(started), []
        for label in _COLORINGS:
            started = time.perf_counter()
            page.get_by_label("Color by").select_option(label=label)
            recolorings.append(seconds_until_painted(started))
        started = time.perf_counter()
        page.get_by_role("slider").press("ArrowLeft")
        step = seconds_until_painted(started)
    return {"first load": load, "recolor": statistics.median(recolorings), "another lambda": step}
