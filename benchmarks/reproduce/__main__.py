"""Run the papers' experiments through the HTTP API, and print our figures beside the published ones."""

import argparse
import os
import sys
import time
from contextlib import ExitStack

import httpx

from app.local.errors import LaunchError
from app.local.signals import interrupt_on_stop_signals
from benchmarks.client import ServiceError, connect, own_stack
from benchmarks.datasets import MissingDataError
from benchmarks.reproduce import blocks, events, housing, svm
from benchmarks.tables import markdown

EXPERIMENTS = {"housing": housing.run, "svm": svm.run, "events": events.run, "blocks": blocks.run}
HEADER = ["", "Ours", "Published", "Must show", "Verdict"]


def _passes(name: str, url: str, key: str | None) -> bool:
    start = time.monotonic()
    try:
        with connect(url, key) as service:
            findings = list(EXPERIMENTS[name](service))
    except MissingDataError as reason:
        print(f"{name}: skipped, because {reason}\n", flush=True)
        return True
    except (ServiceError, httpx.TransportError) as error:
        print(f"{name}: failed. {error}\n", flush=True)
        return False
    table = markdown(HEADER, [finding.cells for finding in findings])
    print(f"{name}, in {time.monotonic() - start:.0f} s\n\n{table}\n", flush=True)
    return all(finding.is_met is not False for finding in findings)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="make reproduce ARGS=", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(EXPERIMENTS)}")
    parser.add_argument("--url", help="of a running service, with its key in NETLASSO_API_KEYS")
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - EXPERIMENTS.keys():
        parser.error(f"there is no experiment {min(unknown)!r}; choose from {', '.join(EXPERIMENTS)}")
    key = os.environ.get("NETLASSO_API_KEYS", "").split(",")[0].strip() if options.url else None
    with ExitStack() as cleanup:
        url = options.url or cleanup.enter_context(own_stack()).url
        passed = [_passes(name, url, key) for name in options.names or EXPERIMENTS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    interrupt_on_stop_signals()
    try:
        sys.exit(main())
    except LaunchError as error:
        sys.exit(str(error))
