"""What a case measures, and its row in the table."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """`value`, over `yardstick` if any, is to be `at_most` or `at_least`. Else it is only recorded."""

    what: str
    value: float
    unit: str
    yardstick: float | None = None
    yardstick_is: str = ""
    at_most: float | None = None
    at_least: float | None = None

    def cells(self) -> list[str]:
        if self.yardstick is None:
            return [
                self.what,
                self._amount(self.value),
                "",
                "",
                self._verdict(self.value, f" {self.unit}".rstrip()),
            ]
        ratio = self.value / self.yardstick
        beside = f"{self._amount(self.yardstick)}, {self.yardstick_is}"
        return [self.what, self._amount(self.value), beside, f"{ratio:.2f}x", self._verdict(ratio, "x")]

    def _amount(self, value: float) -> str:
        return f"{float(f'{value:.3g}'):,g} {self.unit}".strip()

    def _verdict(self, judged: float, unit: str) -> str:
        if self.at_most is not None and self.at_least is not None:
            is_met = self.at_least <= judged <= self.at_most
            return f"{self.at_least:g}{unit} to {self.at_most:g}{unit}: {'met' if is_met else '**missed**'}"
        if self.at_most is not None:
            return f"at most {self.at_most:g}{unit}: {'met' if judged <= self.at_most else '**missed**'}"
        if self.at_least is not None:
            return f"at least {self.at_least:g}{unit}: {'met' if judged >= self.at_least else '**missed**'}"
        return ""


def table(figures: list[Figure]) -> str:
    rows = [
        ["", "netlasso", "Yardstick", "Ratio", "Target"],
        ["---"] * 5,
        *(each.cells() for each in figures),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def timed[Outcome](
    work: Callable[..., Outcome], *arguments: object, **options: object
) -> tuple[Outcome, float]:
    started = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - started
