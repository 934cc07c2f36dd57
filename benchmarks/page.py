"""Rewrites the measured parts of the pages in docs/benchmarks."""

from pathlib import Path

from benchmarks.contenders import NETLASSO
from benchmarks.process import ROOT
from benchmarks.results import Record
from benchmarks.tables import report


def named(name: str) -> Path:
    return ROOT / "docs/benchmarks" / f"{name}.md"


def write(records: dict[str, Record], names: list[str], page: Path) -> None:
    """`names` are the measurements of a full run. The page says how many of them it lacks."""
    records = {name: records[name] for name in names if name in records}
    if retimed := [name for name, record in records.items() if record.retimed]:
        raise SystemExit(f"These were not timed beside their peers; run them again: {' '.join(retimed)}")
    conditions = {record.conditions for record in records.values()}
    if len(conditions) != 1:
        raise SystemExit(
            f"The page needs results of one seed, thread count and machine, not {len(conditions)}."
        )
    seed, threads, hardware = conditions.pop()
    parts = [f"Measured on {hardware}, with {threads} threads and seed {seed}."]
    if len(records) < len(names):
        parts.append(f"{len(names) - len(records)} of the {len(names)} measurements were not run.")
    if any(NETLASSO.name in record.attempts and len(record.attempts) > 1 for record in records.values()):
        from benchmarks.plot import draw  # Nothing else needs matplotlib.

        draw(records, page.with_suffix(".png"))
        parts.append(f"![The speedup on each case beside its target]({page.stem}.png)")
    replace_results(page, [*parts, report(records)])


def replace_results(page: Path, parts: list[str], block: str = "results") -> None:
    start, end = f"<!-- {block}: written by make bench -->", f"<!-- end of {block} -->"
    before, rest = page.read_text().split(start)
    page.write_text("\n\n".join([before + start, *parts, end + rest.split(end)[1]]))
