"""This package's part of `make bench`. A case is a module with `measure(seed)`, and a name in `_CASES`."""

import argparse
from dataclasses import asdict
from importlib import import_module

from benchmarks import hardware, page, results
from benchmarks.process import ROOT
from benchmarks.service.figures import Figure, table

_CASES = [
    "upload",
    "results",
    "latency",
    "predict",
    "model",
    "load",
    "growth",
    "estimates",
    "workers",
    "dashboard",
    "huge",
]
NAMES = [f"service/{case}" for case in _CASES]


def main(names: list[str], options: argparse.Namespace) -> None:
    path = options.results.with_stem(f"{options.results.stem}-service")
    for name in [] if options.docs or options.report else names:
        figures = import_module(f"benchmarks.{name.replace('/', '.')}").measure(options.seed)
        results.write_entry(path, name, {"figures": [asdict(figure) for figure in figures]})
    stored = results.read_entries(path)
    shown = [name for name in (NAMES if options.docs else names) if name in stored]
    report = table([Figure(**figure) for name in shown for figure in stored[name]["figures"]])
    if options.docs:
        page.replace_results(ROOT / "docs/capacity.md", [f"Measured on {hardware.describe()}.", report])
    else:
        print(f"\n{report}")
