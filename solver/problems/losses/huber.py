from dataclasses import dataclass

from solver import checks
from solver.problems.losses.piecewise import Pieces, Piecewise


@dataclass(frozen=True)
class Huber(Piecewise):
    """`r^2` up to `|r| = delta`, then `2 delta |r| - delta^2`, with `r = y - z` (Huber, 1964)."""

    delta: float

    metric = "huber"

    def __post_init__(self) -> None:
        checks.positive("delta", self.delta)

    @property
    def pieces(self) -> Pieces:
        return Pieces(-2.0 * self.delta, 2.0 * self.delta, rounding=0.5)
