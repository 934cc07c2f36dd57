"""The stored measurements as Markdown, each beside its target."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, geometric_mean, median

from benchmarks.accuracy.cases import (
    CASES,
    COVERAGE,
    GPBOOST,
    LIGHTGBM,
    MOST_MEAN_RATIO,
    MOST_TIME_RATIOS,
    NAMES,
    SPLITS,
    Case,
)
from benchmarks.accuracy.records import Record, Trial
from benchmarks.page import replace_results
from benchmarks.tables import markdown

Records = dict[str, Record]
_Ran = list[tuple[Case, list[Trial]]]


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def _mean_error(trials: list[Trial]) -> float:
    return fmean(trial.error for trial in trials)


def _ratio(trials: list[Trial], peer: str) -> float:
    """Of the errors, on the splits that the peer was run on."""
    both = [trial for trial in trials if peer in trial.peer_errors]
    return _mean_error(both) / fmean(trial.peer_errors[peer] for trial in both)


def _against(trials: list[Trial], peer: str) -> str:
    errors = [trial.peer_errors[peer] for trial in trials if peer in trial.peer_errors]
    splits = "" if len(errors) == len(trials) else f", {len(errors)} of {len(trials)} splits"
    return f"{fmean(errors):#.4g} ({_ratio(trials, peer) - 1:+.1%}{splits})"


def _is_met(case: Case, trials: list[Trial]) -> bool:
    if case.most_error is not None:
        return _mean_error(trials) <= case.most_error
    return all(_ratio(trials, peer) <= 1 for peer in case.peers)


def _boosted(trials: list[Trial]) -> str:
    return f"{sum(bool(trial.chosen['boost']) for trial in trials)} of {len(trials)}"


def _on_maps(ran: _Ran) -> Iterator[list[str]]:
    peers = (LIGHTGBM, GPBOOST)
    for case, trials in ran:
        against = [_against(trials, peer) for peer in peers]
        yield [
            case.title,
            f"{_mean_error(trials):#.4g}",
            *against,
            verdict(_is_met(case, trials)),
            _boosted(trials),
        ]
    if len(ran) == sum(case.kind == "map" for case in CASES):
        means = [geometric_mean(_ratio(trials, peer) for _, trials in ran) for peer in peers]
        judged = [f"{mean - 1:+.1%}, {verdict(mean <= MOST_MEAN_RATIO)}" for mean in means]
        yield [f"Geometric mean, to be {MOST_MEAN_RATIO - 1:+.0%}", "", *judged, "", ""]


def _on_graphs(ran: _Ran) -> Iterator[list[str]]:
    for case, trials in ran:
        [peer] = case.peers
        target = "the peer's" if case.most_error is None else f"{case.most_error:g}"
        judged = f"{target}: {verdict(_is_met(case, trials))}"
        yield [
            case.title,
            f"{_mean_error(trials):#.4g}",
            f"{_against(trials, peer)}, {peer}",
            judged,
            _boosted(trials),
        ]


def _coverage(ran: _Ran) -> Iterator[list[str]]:
    for case, trials in ran:
        if shares := [trial.coverage for trial in trials if trial.coverage is not None]:
            judged = verdict(COVERAGE[0] <= fmean(shares) <= COVERAGE[1])
            yield [case.title, f"{fmean(shares):.1%}", f"{min(shares):.1%} to {max(shares):.1%}", judged]


def _job_seconds(trials: list[Trial]) -> float:
    return median(trial.job_seconds for trial in trials)


def _times(ran: _Ran) -> Iterator[list[str]]:
    for case, trials in ran:
        for peer in case.peers if case.is_timed else ():
            theirs = median(trial.peer_seconds[peer] for trial in trials if peer in trial.peer_seconds)
            ratio, most = _job_seconds(trials) / theirs, MOST_TIME_RATIOS[peer]
            seconds = f"{_job_seconds(trials):.1f}", f"{theirs:.1f}, {peer}"
            yield [case.title, *seconds, f"{ratio:.2f}x", f"{most:g}x: {verdict(ratio <= most)}"]


def progress(record: Record) -> str:
    return f"error {_mean_error(record.trials):#.4g}, {_job_seconds(record.trials):.1f} s a job"


def tables(records: Records) -> str:
    ran = [(case, records[case.name].trials) for case in CASES if case.name in records]
    on_graphs = ["", "netlasso", "Peer", "At most", "Boosted"]

    def of_kind(kind: str) -> _Ran:
        return [each for each in ran if each[0].kind == kind]

    sections = (
        (
            "Tables with coordinates",
            ["", "netlasso", LIGHTGBM, GPBOOST, "Above neither", "Boosted"],
            _on_maps(of_kind("map")),
        ),
        ("Graphs with features", on_graphs, _on_graphs(of_kind("features"))),
        ("Labels only", on_graphs, _on_graphs(of_kind("labels"))),
        (
            "The 90% interval",
            ["", "Covers", "By split", f"{COVERAGE[0]:.0%} to {COVERAGE[1]:.0%}"],
            _coverage(ran),
        ),
        ("Time", ["", "The job, s", "Peer, s", "Ratio", "At most"], _times(ran)),
    )
    listed = ((title, header, list(rows)) for title, header, rows in sections)
    return "\n\n".join(f"### {title}\n\n{markdown(header, rows)}" for title, header, rows in listed if rows)


def preface(conditions: dict[str, tuple[int, str]], names: list[str]) -> list[str]:
    """What a page says above its tables, given the seed and machine of each result that it has."""
    distinct = set(conditions.values())
    if len(distinct) != 1:
        raise SystemExit(f"The page needs results of one seed and machine, not {len(distinct)}.")
    seed, hardware = distinct.pop()
    parts = [f"Measured on {hardware}, with seed {seed}."]
    if missing := [f"`{name}`" for name in names if name not in conditions]:
        parts.append(f"These were not run, or failed: {', '.join(missing)}.")
    return parts


def write(records: Records, page: Path) -> None:
    """Without records the page stays as it is."""
    records = {name: records[name] for name in NAMES if name in records}
    if not records:
        return
    if short := [name for name, record in records.items() if len(record.trials) != SPLITS]:
        raise SystemExit(f"The page needs {SPLITS} splits; run these again: {' '.join(short)}")
    conditions = {name: (record.seed, record.hardware) for name, record in records.items()}
    replace_results(page, [*preface(conditions, NAMES), tables(records)])
