"""The raw measurements and their file. Means and verdicts are derived when they are read."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from benchmarks.results import read_entries


@dataclass
class Trial:
    """One split. `coverage` is None for classes, and the last two figures where they are not measured.

    Seconds are of the whole job and of its solving. `single_` is the job again, with nothing to tune.
    """

    error: float
    coverage: float | None
    chosen: dict[str, float | str]
    job_seconds: float
    solve_seconds: float
    peer_errors: dict[str, float] = field(default_factory=dict)
    single_job_seconds: float | None = None
    single_solve_seconds: float | None = None


@dataclass
class Record:
    """A case has `trials`; the search of the boosted model has `seconds`."""

    seed: int
    hardware: str
    trials: list[Trial] = field(default_factory=list)
    seconds: float = 0.0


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
