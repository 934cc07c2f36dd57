"""The results as Markdown, aligned so that it reads in a terminal too."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from benchmarks.cases import PATHS, RACES, SCALING, Case
from benchmarks.contenders import ACCURACIES, NETLASSO, ONE_THREAD
from benchmarks.kinds import KINDS, OTHER_LOSSES, Kind
from benchmarks.paths import WHOLE, path_name, path_times
from benchmarks.results import Record
from benchmarks.scaling import MAX_GROWTH, STARTUP, memory_allowance, scaling_name
from benchmarks.scoring import Comparison, Outcome, Timing, Verdict, compare, time_to

Records = dict[str, Record]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 1 else f"{value:#.2g}"


def _power(value: float) -> str:
    return f"{value:.0e}".replace("e-0", "e-")


def _time(timing: Timing) -> str:
    if timing.outcome is Outcome.reached:
        return _number(timing.seconds)
    if timing.outcome is Outcome.stopped:
        return f">{_number(timing.seconds)}"
    return f"stalls at {_power(timing.least_error)}" if timing.outcome is Outcome.stalled else timing.outcome


def _times(record: Record, solver: str) -> str:
    if solver not in record.attempts:
        return ""
    loose, tight = (_time(time_to(record, solver, accuracy)) for accuracy in ACCURACIES)
    return loose if loose == tight and not loose[0].isdigit() else f"{loose} / {tight}"


def _verdict(verdict: Verdict) -> str:
    return verdict if verdict is Verdict.met else f"**{verdict}**"


def _within(value: float, limit: float) -> str:
    return _verdict(Verdict.met if value <= limit else Verdict.missed)


def _comparison(comparison: Comparison) -> str:
    target = comparison.target
    bound = ">" if comparison.theirs.outcome is Outcome.stopped else ""
    ratio = "alone" if math.isinf(comparison.ratio) else f"{bound}{_number(comparison.ratio)}x"
    accuracy = "" if target.accuracy == min(ACCURACIES) else f" at {_power(target.accuracy)}"
    text = f"{ratio} ({target.factor:g}x{accuracy}) {_verdict(comparison.verdict)}"
    single = comparison.ratio_on_one_thread
    return text if single is None or math.isinf(single) else f"{text}, {bound}{_number(single)}x on 1 thread"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths, strict=False))} |" for line in lines)


def _clusters(record: Record) -> str:
    counts = [run.clusters for run in record.attempts[NETLASSO.name] if run.clusters is not None]
    return f"{counts[-1]:,}" if counts else ""


def _race_table(kind: Kind, races: list[tuple[Case, Record]]) -> str:
    everyone = [contender.name for contender in (NETLASSO, ONE_THREAD, *kind.peers, *kind.reserves)]
    solvers = [name for name in everyone if any(name in record.attempts for _, record in races)]
    header = ["Graph", "Nodes", "p", "Labeled", "Lambda", "Clusters", *solvers, "Speedup (target)"]
    rows = [
        [
            case.graph + (" (retimed)" if record.retimed else ""),
            f"{record.n_nodes:,}",
            str(case.n_parameters),
            f"{case.labeled_percent}%",
            f"{case.lam:g}",
            _clusters(record),
            *(_times(record, solver) for solver in solvers),
            "; ".join(map(_comparison, compare(record, kind))),
        ]
        for case, record in races
    ]
    if kind is OTHER_LOSSES:
        header, rows = (
            ["Loss", *header],
            [[case.loss, *row] for (case, _), row in zip(races, rows, strict=True)],
        )
    return markdown(header, rows)


def _path_cells(record: Record) -> list[str]:
    times = path_times(record)
    cells = [_number(seconds) if seconds < math.inf else Outcome.failed for seconds in times]
    if math.inf in (times.whole, times.cold):
        return [*cells, ""]
    return [*cells, f"{_number(times.cold / times.whole)}x"]


def _path_rows(records: Records) -> Iterator[list[str]]:
    for case in PATHS:
        if record := records.get(path_name(case)):
            size = [f"{record.n_nodes:,}", str(case.n_parameters)]
            yield [case.kind.title, case.graph, *size, *_path_cells(record)]


def _scaling_rows(records: Records) -> Iterator[list[str]]:
    seconds = {}
    for case in SCALING:
        if not (record := records.get(scaling_name(case.name))):
            continue
        timing = time_to(record, NETLASSO.name, min(ACCURACIES))
        seconds[case.name] = timing.seconds if timing.outcome is Outcome.reached else math.inf
        growth = ""
        if smaller := seconds.get(case._replace(n_nodes=case.n_nodes // 10).name):
            factor = seconds[case.name] / smaller
            growth = f"{_number(factor)}x {_within(factor, MAX_GROWTH)}"
        peak = record.attempts[NETLASSO.name][0].peak_bytes
        allowed = memory_allowance(record, case.n_parameters)
        memory = f"{peak / 1e6:,.0f} ({allowed / 1e6:,.0f}) {_within(peak, allowed)}" if peak else ""
        size = [str(case.n_parameters), f"{record.n_nodes:,}", f"{record.n_edges:,}"]
        yield [case.kind.title, case.graph, *size, _time(timing), growth, memory]


def measured_races(records: Records, kind: Kind) -> list[tuple[Case, Record]]:
    return [(case, records[case.name]) for case in RACES if case.kind is kind and case.name in records]


def _sections(records: Records) -> Iterator[str]:
    for kind in KINDS.values():
        if races := measured_races(records, kind):
            verdicts = Counter(result.verdict for _, record in races for result in compare(record, kind))
            tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict])
            yield f"### {kind.title}"
            yield "Seconds to 1e-4 / 1e-6." + (f" Targets: {tally}." if tally else "")
            yield _race_table(kind, races)
    if rows := list(_path_rows(records)):
        header = ["Problem", "Graph", "Nodes", "p", "Whole path", "Given lambdas", "Cold solves"]
        yield "### Paths"
        yield "Seconds for 30 lambdas, each to 1e-6."
        yield markdown([*header, "Speedup"], rows)
    if rows := list(_scaling_rows(records)):
        header = ["Problem", "Graph", "p", "Nodes", "Edges", "Seconds to 1e-6"]
        yield "### Growth and memory"
        yield markdown([*header, f"Growth (at most {MAX_GROWTH}x)", "Peak MB (allowed)"], rows)
    if STARTUP in records:
        empty, filled = (_number(run.seconds) for run in records[STARTUP].attempts[NETLASSO.name])
        yield "### Compilation"
        yield f"Importing and warming up takes {empty} s the first time, and {filled} s from the disk cache."


def report(records: Records) -> str:
    return "\n\n".join(_sections(records))


def progress_line(name: str, record: Record) -> str:
    if name == STARTUP:
        return name
    failures = [
        f"{solver}: {run.failure}" for solver, runs in record.attempts.items() for run in runs if run.failure
    ]
    if WHOLE in record.attempts:
        return f"{name}: {', '.join([*_path_cells(record), *failures])}"
    tight = {solver: time_to(record, solver, min(ACCURACIES)) for solver in record.attempts}
    times = [f"{solver} {_time(timing)}" for solver, timing in tight.items()]
    return f"{name}: {', '.join([f'{_clusters(record)} clusters', *times, *failures])}"
