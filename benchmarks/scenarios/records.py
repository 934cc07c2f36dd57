"""The raw measurements and their files. Verdicts are derived when they are read."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.results import read_entries


@dataclass
class Record:
    """Errors are mean squared errors of the log price. `by_` lists the coverage of each fifth, rising."""

    seed: int
    hardware: str
    n_test_rows: int
    error: float
    claimed_error: float
    coverage: float
    by_prediction: list[float]
    by_width: list[float]
    lightgbm_error: float | None = None


Records = dict[str, Record]


def beside(results: Path, is_released: bool = False) -> Path:
    """The file of these records, or of the released version's, given that of the solver's."""
    return results.with_suffix(".released.json" if is_released else ".scenarios.json")


def load(path: Path) -> Records:
    return {name: Record(**entry) for name, entry in read_entries(path).items()}
