"""Threads that share one kernel call.

A kernel runs a sequence of phases, each split into parts. Every thread prefers its own part and then
takes any that is left, so a thread that starts late or loses its core holds nobody up, and the result
depends on the number of parts alone, never on who ran them.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from solver.arrays import Longs
from solver.kernels.jit import inline, intrinsic

# Counters sit two cache lines apart.
_STRIDE = 16
_SPINS_BEFORE_YIELD = 20_000
_NAP_MICROSECONDS = 20
_SECONDS_BETWEEN_WATCHES = 0.02


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Team:
    def __init__(self, size: int) -> None:
        self.size = size
        self._helpers = ThreadPoolExecutor(size, thread_name_prefix="solver")

    def __enter__(self) -> Team:
        return self

    def __exit__(self, *_: object) -> None:
        self._helpers.shutdown()

    def run(self, task: Callable[..., object], members: int, *arguments: object) -> None:
        """Call `task(member, *arguments)` on `members` threads, this one being member 0."""
        helpers = [self._helpers.submit(task, member, *arguments) for member in range(1, members)]
        task(0, *arguments)
        for helper in helpers:
            if not helper.cancel():
                helper.result()

    def run_watched(self, task: Callable[..., object], watch: Callable[[], None], *arguments: object) -> None:
        """Call `task(member, *arguments)` on the whole team, while this thread calls `watch` now and then."""
        helpers = [self._helpers.submit(task, member, *arguments) for member in range(self.size)]
        while wait(helpers, _SECONDS_BETWEEN_WATCHES).not_done:
            watch()
        for helper in helpers:
            helper.result()


def new_board(parts: int) -> Longs:
    """The counters of one call: finished parts, then the next unclaimed phase of each part."""
    return np.zeros((parts + 1) * _STRIDE, np.int64)


def _counter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


@intrinsic
def atomic_read(_typing: Any, counters: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(
            _counter(context, builder, signature, values), "acquire", 8, typ=ir.IntType(64)
        )

    return types.int64(counters, types.intp), emit


@intrinsic
def atomic_add(_typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to a counter and return what it held before."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", _counter(context, builder, signature, values), values[2], "acq_rel")

    return types.int64(counters, types.intp, types.int64), emit


@intrinsic
def atomic_swap(_typing: Any, counters: Any, index: Any, expected: Any, new: Any) -> Any:
    """Replace a counter if it holds `expected`, and say whether it did."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter = _counter(context, builder, signature, values)
        return builder.extract_value(builder.cmpxchg(counter, values[2], values[3], "acq_rel", "acquire"), 1)

    return types.boolean(counters, types.intp, types.int64, types.int64), emit


def _call_libc(name: str, *arguments: int) -> Callable[..., None]:
    def emit(_context: Any, builder: Any, *_: Any) -> None:
        integer = ir.IntType(32)
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(integer, [integer] * len(arguments)), name
        )
        builder.call(function, [integer(argument) for argument in arguments])

    return emit


@intrinsic
def yield_core(_typing: Any) -> Any:
    return types.void(), _call_libc("sched_yield")


@intrinsic
def nap(_typing: Any) -> Any:
    return types.void(), _call_libc("usleep", _NAP_MICROSECONDS)


@inline
def next_part(board: Longs, member: int, phases: int) -> tuple[int, int]:
    """Wait for work and claim it, as (phase, part). The phase is `phases` when all is done."""
    parts = len(board) // _STRIDE - 1
    spins = 0
    while True:
        phase = atomic_read(board, 0) // parts
        if phase >= phases:
            return phases, 0
        for offset in range(parts):
            # Its owner has the part in cache, so it gets a moment to show up.
            if offset > 0 and spins < 200:
                break
            part = (member + offset) % parts
            slot = (part + 1) * _STRIDE
            if atomic_read(board, slot) == phase and atomic_swap(board, slot, phase, phase + 1):
                return phase, part
        spins += 1
        if spins > _SPINS_BEFORE_YIELD:
            yield_core()


@inline
def finish_part(board: Longs) -> None:
    atomic_add(board, 0, 1)
