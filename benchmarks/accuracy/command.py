"""This package's part of `make bench`."""

import argparse

from benchmarks import page
from benchmarks.accuracy import records, report, running
from benchmarks.accuracy.cases import NAMES, SPLITS

__all__ = ["NAMES", "SPLITS", "main"]


def main(names: list[str], options: argparse.Namespace) -> None:
    path = records.beside(options.results)
    if options.docs:
        report.write(records.load(path), page.named("accuracy"))
        return
    if not options.report:
        running.run(names, path, options.seed, options.splits, reuses_peers=options.no_peers)
    stored = records.load(path)
    print(f"\n{report.tables({name: stored[name] for name in names if name in stored})}")
