"""The cases of `make bench` that give figures. Each is a module with `measure(seed)`, named in `_SUITES`."""

import argparse
from dataclasses import asdict
from importlib import import_module

from benchmarks import hardware, page, results
from benchmarks.figures import Figure, table

# Each package's page, and its cases.
_SUITES = {
    "service": (
        "capacity",
        "upload results latency predict model load growth estimates workers dashboard huge",
    ),
    "regions": ("regions", "maps real breaks cost"),
    "lifecycle": ("capacity", "refit promotions explain"),
    "engine": ("performance", "losses classes tuned real"),
    "shards": ("shards", "speed memory links capped"),
}
NAMES = [f"{suite}/{case}" for suite, (_, cases) in _SUITES.items() for case in cases.split()]


def main(names: list[str], options: argparse.Namespace) -> None:
    for suite in dict.fromkeys(name.partition("/")[0] for name in names):
        path = options.results.with_stem(f"{options.results.stem}-{suite}")
        own = [name for name in (NAMES if options.docs else names) if name.startswith(f"{suite}/")]
        for name in [] if options.docs or options.report else own:
            figures = import_module(f"benchmarks.{name.replace('/', '.')}").measure(options.seed)
            results.write_entry(path, name, {"figures": [asdict(figure) for figure in figures]})
        stored = results.read_entries(path)
        report = table(
            [Figure(**figure) for name in own if name in stored for figure in stored[name]["figures"]]
        )
        if options.docs:
            parts = [f"Measured on {hardware.describe()}.", report]
            page.replace_results(page.named(_SUITES[suite][0]), parts, block=suite)
        else:
            print(f"\n{report}")
