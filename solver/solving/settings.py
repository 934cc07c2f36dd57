"""How to solve, as opposed to what."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypedDict

from solver import checks
from solver.errors import ProblemError
from solver.methods.dispatch import check_method
from solver.methods.monitor import Callback

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Settings:
    """`tolerance` is the relative gap at which to stop, and `threads` defaults to every usable core.

    `callback` gets a `Progress` many times a second and cancels by returning true. In a call that solves many
    times, it and `time_limit`, in seconds, cover the whole call. With a Dask `client`, each solve is shared
    by `shards` of its workers, or else by all.
    """

    method: str = "auto"
    tolerance: float = 1e-6
    time_limit: float | None = None
    threads: int | None = None
    callback: Callback | None = None
    client: Client | None = None
    shards: int | None = None

    def __post_init__(self) -> None:
        check_method(self.method)
        checks.positive("tolerance", self.tolerance)
        for name in ("threads", "shards"):
            if getattr(self, name) is not None:
                checks.positive(name, getattr(self, name))
        if self.client is None and self.shards not in (None, 1):
            raise ProblemError("shards needs the `client` of a Dask cluster.")

    @property
    def is_sharded(self) -> bool:
        return self.client is not None and self.shards != 1


class Overrides(TypedDict, total=False):
    """The fields of `Settings`, as the keywords of a public function."""

    method: str
    tolerance: float
    time_limit: float | None
    threads: int | None
    callback: Callback | None
    client: Client | None
    shards: int | None


def overridden(settings: Settings | None, overrides: Overrides) -> Settings:
    if settings is None:
        return Settings(**overrides)
    return replace(settings, **overrides) if overrides else settings
