from dataclasses import dataclass

from solver.errors import ProblemError
from solver.problems.losses.piecewise import Pieces, Piecewise


@dataclass(frozen=True)
class Quantile(Piecewise):
    """The pinball loss `max(quantile r, (quantile - 1) r)`, with `r = y - z`."""

    quantile: float = 0.5

    metric = "pinball"

    def __post_init__(self) -> None:
        if not 0 < self.quantile < 1:
            raise ProblemError(f"quantile is {self.quantile}; it must lie strictly between 0 and 1.")

    @property
    def pieces(self) -> Pieces:
        return Pieces(-self.quantile, 1 - self.quantile)
