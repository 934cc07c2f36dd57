"""Time netlasso and its peers. See docs/benchmarks."""

import argparse
import signal
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from benchmarks import hardware, page, results, suites, tables
from benchmarks.accuracy import command as accuracy
from benchmarks.arena import Arena
from benchmarks.cases import PATHS, RACES, SCALING
from benchmarks.datasets import MissingDataError
from benchmarks.interfaces import command as interfaces
from benchmarks.paths import path_name, time_path
from benchmarks.process import ROOT
from benchmarks.race import time_netlasso, time_peers
from benchmarks.results import Record
from benchmarks.scaling import STARTUP, scaling_name, time_alone, time_startup
from benchmarks.scenarios import command as scenarios

CASES = {
    **{case.name: case for case in RACES},
    **{path_name(case): case for case in PATHS},
    **{scaling_name(case.name): case for case in SCALING},
}
NAMES = [*CASES, STARTUP]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="how names begin, as in scalar, scaling or '*moons'")
    parser.add_argument("--seed", type=int, default=0, help="draws other graphs and data")
    parser.add_argument("--threads", type=int, default=hardware.usable_cores(), help="for every solver")
    parser.add_argument("--results", type=Path, default=ROOT / ".bench/results.json", help="the results file")
    parser.add_argument("--splits", type=int, default=accuracy.SPLITS, help="of each accuracy case")
    parser.add_argument("--url", help="a running service for the scenarios, in place of their own stack")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-peers", action="store_true", help="time netlasso against the stored peer times")
    mode.add_argument("--as-released", action="store_true", help="store the errors of --url as the yardstick")
    mode.add_argument("--list", action="store_true", help="print the names")
    mode.add_argument("--report", action="store_true", help="print the stored results")
    mode.add_argument("--docs", action="store_true", help="write the stored results to their pages in docs/")
    return parser


def _measure(name: str, arena: Arena, options: argparse.Namespace) -> Record:
    record = Record(options.seed, options.threads, hardware.describe())
    if name == STARTUP:
        time_startup(record)
        return record
    case = CASES[name]
    instance = case.instance(options.seed)
    arena.load(instance)
    record = replace(
        record, n_nodes=instance.n_nodes, n_edges=instance.n_edges, feature_bytes=instance.features.nbytes
    )
    if name == scaling_name(case.name):
        time_alone(arena, record)
    elif name == path_name(case):
        time_path(arena, record)
    elif options.no_peers:
        stored = results.load(options.results).get(name)
        if stored and stored.conditions == record.conditions:
            record.attempts = stored.attempts
        elif stored and len(stored.attempts) > 1:
            raise MissingDataError("its peer times are of another seed, thread count or machine")
        record.retimed = True
        time_netlasso(arena, record)
    else:
        time_netlasso(arena, record)
        time_peers(arena, record, case.kind, instance)
    return record


def _run(names: list[str], options: argparse.Namespace) -> None:
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, closing(Arena(Path(folder), options.threads)) as arena:
        for name in names:
            try:
                record = _measure(name, arena, options)
            except MissingDataError as reason:
                line = f"{name}: skipped, because {reason}"
            else:
                results.store(options.results, name, record)
                line = tables.progress_line(name, record)
            print(f"[{time.monotonic() - start:4.0f} s] {line}", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(arguments)
    patterns = [f"{pattern}*" for pattern in options.patterns or [""]]
    names, accuracy_names, scenario_names, suite_names, interface_names = groups = [
        [name for name in group if any(fnmatch(name, pattern) for pattern in patterns)]
        for group in (NAMES, accuracy.NAMES, scenarios.NAMES, suites.NAMES, interfaces.NAMES)
    ]
    if not any(groups):
        parser.error("no name begins like that; --list prints them")
    if options.as_released and not options.url:
        parser.error("--as-released needs the --url of a service of the released version")
    if options.url and any(group for group in groups if group is not scenario_names):
        parser.error("--url is only for names that begin with scenarios")
    if options.list:
        print("\n".join(name for group in groups for name in group))
        return
    if names and options.docs:
        page.write(results.load(options.results), NAMES, page.named("performance"))
    elif names:
        if not options.report:
            _run(names, options)
        records = results.load(options.results)
        print(f"\n{tables.report({name: records[name] for name in names if name in records})}")
    if accuracy_names:
        accuracy.main(accuracy_names, options)
    if scenario_names:
        scenarios.main(scenario_names, options)
    if suite_names:
        suites.main(suite_names, options)
    if interface_names:
        interfaces.main(options)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwind, so that no solver is left running.
    main()
