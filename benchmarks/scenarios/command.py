"""This package's part of `make bench`."""

import argparse

from benchmarks import page
from benchmarks.scenarios import records, report, running
from benchmarks.scenarios.cases import CASES, LATER, NAMES

__all__ = ["NAMES", "main"]


def main(names: list[str], options: argparse.Namespace) -> None:
    path, yardstick = records.beside(options.results), records.beside(options.results, is_released=True)
    if options.as_released:
        later = [name for name in names if CASES[name].scenario is LATER]
        if not later:
            raise SystemExit(f"--as-released runs only the names that end in -{LATER.name}.")
        running.run(later, yardstick, options.seed, options.url, is_released=True)
        return
    if options.docs:
        report.write(records.load(path), records.load(yardstick), page.named("scenarios"))
        return
    if not options.report:
        running.run(names, path, options.seed, options.url, is_released=False)
    named = {name: record for name, record in records.load(path).items() if name in names}
    print(f"\n{report.tables(named, records.load(yardstick))}")
