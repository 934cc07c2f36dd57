"""How to solve, as opposed to what."""

from dataclasses import dataclass, replace
from typing import TypedDict

from solver import checks
from solver.methods import check_method
from solver.methods.monitor import Callback


@dataclass(frozen=True)
class Settings:
    """`tolerance` is the relative gap at which to stop, and `threads` defaults to every usable core.

    `callback` gets a `Progress` many times a second and cancels by returning true. In a call that solves many
    times, it and `time_limit`, in seconds, cover the whole call.
    """

    method: str = "auto"
    tolerance: float = 1e-6
    time_limit: float | None = None
    threads: int | None = None
    callback: Callback | None = None

    def __post_init__(self) -> None:
        check_method(self.method)
        checks.positive("tolerance", self.tolerance)
        if self.threads is not None:
            checks.positive("threads", self.threads)


class Overrides(TypedDict, total=False):
    """The fields of `Settings`, as the keywords of a public function."""

    method: str
    tolerance: float
    time_limit: float | None
    threads: int | None
    callback: Callback | None


def overridden(settings: Settings | None, overrides: Overrides) -> Settings:
    if settings is None:
        return Settings(**overrides)
    return replace(settings, **overrides) if overrides else settings
