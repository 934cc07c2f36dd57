"""One value per node on large, uneven public graphs, beside cut-pursuit with as many threads."""

import math
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.arena import Arena
from benchmarks.cases import Case
from benchmarks.contenders import CUT_PURSUIT
from benchmarks.datasets import MissingDataError
from benchmarks.figures import Figure
from benchmarks.hardware import usable_cores
from benchmarks.kinds import SCALAR
from benchmarks.race import time_netlasso, time_peers
from benchmarks.results import Record
from benchmarks.scoring import Outcome, compare

_KIND = replace(SCALAR, peers=(CUT_PURSUIT,), reserves=())
# The data sets bring their own sizes.
_CASES = [
    Case(_KIND, graph, 0, 1, labeled_percent, lam)
    for graph, labeled_percent, lam in (
        ("places", 5, 0.02),
        ("places", 100, 0.5),
        ("roads", 100, 0.1),
        ("roads", 100, 1.0),
        ("github", 10, 0.03),
        ("github", 100, 0.2),
    )
]


def _race(arena: Arena, case: Case, seed: int) -> Figure:
    instance = case.instance(seed)
    arena.load(instance)
    record = Record(seed, arena.threads, "", instance.n_nodes, instance.n_edges)
    time_netlasso(arena, record)
    time_peers(arena, record, _KIND, instance)
    [comparison] = compare(record, _KIND)
    what = f"{case.graph}, {instance.n_nodes:,} nodes, {len(instance.node):,} labels, lambda {case.lam:g}"
    ours, theirs = comparison.ours, comparison.theirs
    seconds = ours.seconds if ours.outcome is Outcome.reached else math.inf
    if math.isinf(theirs.seconds):
        return Figure(f"{what} (cut-pursuit: {theirs.outcome})", seconds, "s")
    peer = "cut-pursuit" + (", stopped unfinished" if theirs.outcome is Outcome.stopped else "")
    return Figure(what, seconds, "s", theirs.seconds, peer, at_most=1 / comparison.target.factor)


def measure(seed: int) -> list[Figure]:
    figures = []
    with tempfile.TemporaryDirectory() as folder, closing(Arena(Path(folder), usable_cores())) as arena:
        for case in _CASES:
            try:
                figures.append(_race(arena, case, seed))
            except MissingDataError as reason:
                print(f"{case.graph}: skipped, because {reason}", flush=True)
    return figures
