"""The raw measurements and their file. Means and verdicts are derived when they are read."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from benchmarks.results import read_entries


@dataclass
class Trial:
    """One split. `coverage` is None for classes."""

    error: float
    coverage: float | None
    chosen: dict[str, float | str | bool]
    job_seconds: float
    peer_errors: dict[str, float] = field(default_factory=dict)
    peer_seconds: dict[str, float] = field(default_factory=dict)


@dataclass
class Record:
    seed: int
    hardware: str
    trials: list[Trial]


def beside(results: Path) -> Path:
    """The file of these records, given that of the solver's."""
    return results.with_suffix(".accuracy.json")


def _trial(entry: dict[str, Any]) -> Trial:
    """A file outlives the code that wrote it, so figures that are not known here are passed over."""
    return Trial(**{figure.name: entry[figure.name] for figure in fields(Trial) if figure.name in entry})


def load(path: Path) -> dict[str, Record]:
    return {
        name: Record(**entry | {"trials": [_trial(trial) for trial in entry["trials"]]})
        for name, entry in read_entries(path).items()
    }
