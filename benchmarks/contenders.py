"""The solvers in the race: where each lives, what it can solve, and its settings from loose to tight."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.instance import Instance

Setting = dict[str, Any]
ACCURACIES = (1e-4, 1e-6)


@dataclass(frozen=True)
class Contender:
    """`needs` is the environment variable that locates a peer outside the project's environment."""

    name: str
    adapter: str
    ladder: tuple[Setting, ...]
    applies: Callable[[Instance], bool] = lambda instance: True
    needs: str | None = None
    has_one_thread: bool = False

    @property
    def installed(self) -> bool:
        return self.needs is None or Path(os.environ.get(self.needs, "")).is_file()

    @property
    def interpreter(self) -> str:
        return os.environ[self.needs] if self.needs and self.needs.endswith("_PYTHON") else sys.executable


def _all_labeled(instance: Instance) -> bool:
    return len(instance.node) == instance.n_nodes


NETLASSO = Contender("netlasso", "netlasso", tuple({"tolerance": accuracy} for accuracy in ACCURACIES))
# Timed beside the peers that cannot use more.
ONE_THREAD = replace(NETLASSO, name="netlasso, 1 thread", has_one_thread=True)
CLARABEL = Contender(
    "Clarabel",
    "clarabel",
    tuple(dict.fromkeys(("tol_gap_rel", "tol_feas"), tolerance) for tolerance in (1e-4, 1e-6, 1e-7, 1e-9)),
)
SCS = Contender(
    "SCS",
    "scs",
    tuple(dict.fromkeys(("eps_abs", "eps_rel"), tolerance) for tolerance in (1e-3, 1e-4, 1e-5, 1e-6, 1e-8)),
    has_one_thread=True,
)
CUT_PURSUIT = Contender(
    "cut-pursuit",
    "cut_pursuit",
    # Its default of 10 rounds would stop the tight settings early. With no limit, it can cycle forever.
    tuple(
        {"cp_dif_tol": tolerance, "cp_it_max": rounds}
        for tolerance, rounds in ((1e-1, 10), (1e-2, 15), (1e-3, 20), (1e-4, 30), (1e-5, 50), (1e-7, 100))
    ),
    applies=lambda instance: instance.n_parameters == 1 or _all_labeled(instance),
    needs="CUT_PURSUIT_PYTHON",
)
CCMM = Contender(
    "CCMM",
    "ccmm",
    tuple(
        {"convergence": convergence, "fusion": fusion}
        for convergence, fusion in ((1e-6, 1e-3), (1e-8, 1e-4), (1e-8, 1e-5), (1e-10, 1e-6))
    ),
    applies=_all_labeled,
    needs="CCMM_PYTHON",
    has_one_thread=True,
)
CHAMBOLLE_DARBON = Contender(
    "Chambolle-Darbon",
    "chambolle_darbon",
    tuple({"precision": precision} for precision in (1e-2, 1e-3, 1e-4, 0.0)),
    applies=lambda instance: _all_labeled(instance) and instance.weight.min() == instance.weight.max(),
    needs="CHAMBOLLE_DARBON_LIBRARY",
    has_one_thread=True,
)
