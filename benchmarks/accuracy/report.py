"""The stored measurements as Markdown, each beside its target."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

from benchmarks.accuracy.cases import (
    CASES,
    COVERAGE,
    KING_COUNTY,
    MOST_SINGLE_SOLVES,
    NAMES,
    SEARCH,
    SPLITS,
    Case,
)
from benchmarks.accuracy.records import Record, Trial
from benchmarks.page import replace_results
from benchmarks.tables import markdown

Records = dict[str, Record]


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def _mean_error(trials: list[Trial]) -> float:
    return fmean(trial.error for trial in trials)


def _best_peer(trials: list[Trial]) -> tuple[float, str]:
    return min((fmean(trial.peer_errors[peer] for trial in trials), peer) for peer in trials[0].peer_errors)


def _against_peers(case: Case, record: Record, records: Records) -> list[str]:
    error, rivals = _mean_error(record.trials), records.get((case.variant_of or case).name)
    if not rivals or (rivals.seed, len(rivals.trials)) != (record.seed, len(record.trials)):
        return [f"{error:#.4g}", "not run", "", "", "", ""]
    best, peer = _best_peer(rivals.trials)
    pairs = zip(record.trials, rivals.trials, strict=True)
    changes = [ours.error / theirs.peer_errors[peer] - 1 for ours, theirs in pairs]
    target = [f"{-case.margin:.0%}" if case.margin else "0%", verdict(error <= (1 - case.margin) * best)]
    return [
        f"{error:#.4g}",
        f"{best:#.4g} ({peer})",
        f"{error / best - 1:+.1%}",
        f"{min(changes):+.1%} to {max(changes):+.1%}",
        *(["", ""] if case.variant_of else target),
    ]


def _chose_elastic(trials: list[Trial]) -> str:
    return f"{sum(trial.chosen['penalty'] == 'elastic' for trial in trials)} of {len(trials)}"


def _coverage(case: Case, trials: list[Trial]) -> Iterator[list[str]]:
    if shares := [trial.coverage for trial in trials if trial.coverage is not None]:
        judged = "" if case.variant_of else verdict(COVERAGE[0] <= fmean(shares) <= COVERAGE[1])
        yield [case.title, f"{fmean(shares):.1%}", f"{min(shares):.1%} to {max(shares):.1%}", judged]


def _job_seconds(trials: list[Trial]) -> float:
    return median(trial.job_seconds for trial in trials)


def _cost(case: Case, trials: list[Trial]) -> Iterator[list[str]]:
    if singles := [trial.single_job_seconds for trial in trials if trial.single_job_seconds]:
        ratio = median(trial.job_seconds / single for trial, single in zip(trials, singles, strict=True))
        solving = median(t.solve_seconds / t.single_solve_seconds for t in trials if t.single_solve_seconds)
        seconds = [f"{_job_seconds(trials):.2f}", f"{median(singles):.2f}"]
        yield [case.title, *seconds, f"{ratio:.1f}", verdict(ratio <= MOST_SINGLE_SOLVES), f"{solving:.1f}"]


def progress(record: Record) -> str:
    if not record.trials:
        return f"{record.seconds:.1f} s"
    return f"error {_mean_error(record.trials):#.4g}, {_job_seconds(record.trials):.1f} s a job"


def tables(records: Records) -> str:
    ran = [(case, records[case.name]) for case in CASES if case.name in records]
    comparison = ["Best peer", "Change", "By split", "Target", "Verdict"]
    sections = (
        (
            "Tables with features",
            ["", "netlasso", *comparison],
            [
                [case.title, *_against_peers(case, record, records)]
                for case, record in ran
                if not case.has_only_labels
            ],
        ),
        (
            "Labels only",
            ["", "netlasso", *comparison, "Chose `elastic`"],
            [
                [case.title, *_against_peers(case, record, records), _chose_elastic(record.trials)]
                for case, record in ran
                if case.has_only_labels
            ],
        ),
        (
            "The 90% interval",
            ["", "Covers", "By split", f"{COVERAGE[0]:.0%} to {COVERAGE[1]:.0%}"],
            [row for case, record in ran for row in _coverage(case, record.trials)],
        ),
        (
            "The cost of tuning",
            [
                "",
                "Tuned job, s",
                "Single solve, s",
                "Ratio",
                f"At most {MOST_SINGLE_SOLVES}",
                "Solving alone",
            ],
            [row for case, record in ran for row in _cost(case, record.trials)],
        ),
    )
    parts = [f"### {title}\n\n{markdown(header, rows)}" for title, header, rows in sections if rows]
    if search := records.get(SEARCH):
        line = f"The search of the boosted model on King County takes {search.seconds:.1f} s."
        if (ours := records.get(KING_COUNTY.name)) and ours.hardware == search.hardware:
            share = _job_seconds(ours.trials) / search.seconds
            line += f" The tuned job takes {share:.0%} of that, and may take 100%: {verdict(share <= 1)}."
        parts.append(line)
    return "\n\n".join(parts)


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
    if short := [name for name, record in records.items() if len(record.trials) not in (0, SPLITS)]:
        raise SystemExit(f"The page needs {SPLITS} splits; run these again: {' '.join(short)}")
    conditions = {name: (record.seed, record.hardware) for name, record in records.items()}
    replace_results(page, [*preface(conditions, NAMES), tables(records)])
