"""Takes measurements against one service, and stores each as soon as it ends."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import httpx

from benchmarks.client import ServiceError, own_stack
from benchmarks.datasets import MissingDataError
from benchmarks.results import write_entry

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def store_each[Entry: "DataclassInstance"](
    names: list[str],
    path: Path,
    measure: Callable[[str, Callable[[], str]], Entry],
    describe: Callable[[Entry], str],
    url: str | None = None,
) -> None:
    """`measure` gets a name and a way to ask for the URL, so that only a case with data starts a stack."""
    start = time.monotonic()
    with ExitStack() as cleanup:
        find_service = cache(lambda: url or cleanup.enter_context(own_stack()).url)
        for name in names:
            try:
                entry = measure(name, find_service)
            except MissingDataError as reason:
                line = f"skipped, because {reason}"
            except (ServiceError, httpx.TransportError) as error:
                line = f"failed. {error}"
                write_entry(path, name, None)  # An older result must not stand in for this one.
            else:
                write_entry(path, name, asdict(entry))
                line = describe(entry)
            print(f"[{time.monotonic() - start:4.0f} s] {name}: {line}", flush=True)
