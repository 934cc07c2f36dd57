"""The stored measurements as Markdown, each beside its target."""

from math import sqrt
from pathlib import Path

from benchmarks.accuracy.cases import COVERAGE
from benchmarks.accuracy.report import preface, verdict
from benchmarks.page import replace_results
from benchmarks.scenarios.cases import CASES, LATER, NAMES, RANDOM, SCENARIOS, Scenario
from benchmarks.scenarios.records import Record, Records
from benchmarks.tables import markdown

LOOSE_COVERAGE = (0.85, 0.95)
LEAST_LATER_COVERAGE = 0.85
CLAIM_TOLERANCE = 0.2

Cells = dict[str, str]


def _coverage(title: str, shares: list[float], low: float, high: float = 1.0) -> Cells:
    ends = [min(shares), max(shares)] if len(shares) > 1 else shares
    target = f"{low:.0%} to {high:.0%}" if high < 1 else f"{low:.0%} or more"
    is_met = all(low <= share <= high for share in shares)
    return {f"{title} ({target})": f"{' to '.join(f'{end:.1%}' for end in ends)}, {verdict(is_met)}"}


def _against(error: float, rival: float | None) -> str:
    return (
        "not run" if rival is None else f"{rival:#.4g} ({error / rival - 1:+.1%}), {verdict(error <= rival)}"
    )


def _cells(scenario: Scenario, record: Record, released: Record | None) -> Cells:
    if scenario is RANDOM:
        return {
            **_coverage("Covers", [record.coverage], *COVERAGE),
            **_coverage("Fifths by prediction", record.by_prediction, *LOOSE_COVERAGE),
            **_coverage("Fifths by width", record.by_width, *LOOSE_COVERAGE),
            "MSE": f"{record.error:#.4g}",
        }
    if scenario is LATER:
        return {
            **_coverage("Covers", [record.coverage], LEAST_LATER_COVERAGE),
            "MSE": f"{record.error:#.4g}",
            "Released version": _against(record.error, released.error if released else None),
            "LightGBM": _against(record.error, record.lightgbm_error),
        }
    true, claimed = sqrt(record.error), sqrt(record.claimed_error)
    miss = claimed / true - 1
    claim = f"{claimed:#.3g} ({miss:+.1%}), {verdict(abs(miss) <= CLAIM_TOLERANCE)}"
    return {
        **_coverage("Covers", [record.coverage], *LOOSE_COVERAGE),
        "RMSE": f"{true:#.3g}",
        f"Claimed (within {CLAIM_TOLERANCE:.0%})": claim,
    }


def progress(record: Record) -> str:
    return f"error {record.error:#.4g}, covers {record.coverage:.1%}"


def tables(records: Records, released: Records) -> str:
    parts = []
    for scenario in SCENARIOS:
        rows = [
            {"": case.market, "Test rows": f"{record.n_test_rows:,}"}
            | _cells(scenario, record, released.get(name))
            for name, case in CASES.items()
            if case.scenario is scenario and (record := records.get(name))
        ]
        if rows:
            table = markdown(list(rows[0]), [list(row.values()) for row in rows])
            parts.append(f"### {scenario.title}\n\n{table}")
    return "\n\n".join(parts)


def write(records: Records, released: Records, page: Path) -> None:
    """Without records the page stays as it is."""
    if conditions := {
        name: (records[name].seed, records[name].hardware) for name in NAMES if name in records
    }:
        replace_results(page, [*preface(conditions, NAMES), tables(records, released)])
