from dataclasses import dataclass

from solver.problems.losses.piecewise import Pieces, Piecewise


@dataclass(frozen=True)
class Absolute(Piecewise):
    """`|y - z|`: fits medians, and shrugs off outliers."""

    metric = "mae"

    @property
    def pieces(self) -> Pieces:
        return Pieces(-1.0, 1.0)
