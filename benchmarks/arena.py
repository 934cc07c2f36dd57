"""Runs one solver at a time on the current instance, and has each answer scored."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.contenders import Contender, Setting
from benchmarks.evaluator import objective
from benchmarks.instance import Instance
from benchmarks.process import SolverFailedError, SolverProcess
from benchmarks.results import Attempt

REPEAT_FOR_SECONDS = 1.0
MAX_REPETITIONS = 5
MODELLING_CAP_SECONDS = 300


class Arena:
    """Processes are kept from case to case, since starting one takes longer than most solves."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.threads = threads
        self._instance_file, self._answer_file = folder / "instance.npz", folder / "answer.npy"
        self._processes: dict[str, SolverProcess] = {}
        self._prepared: set[str] = set()

    def load(self, instance: Instance) -> None:
        self._instance = instance
        instance.save(self._instance_file)
        self._prepared.clear()

    def attempt(self, contender: Contender, setting: Setting, cap: float) -> Attempt:
        try:
            process = self._ready(contender)
            # The allowance is for passing arrays, so that a stopped solver has had the whole cap.
            reply = process.ask(1.03 * cap + 0.2, setting=setting, answer_file=str(self._answer_file))
        except TimeoutError:
            return Attempt(setting, cap, stopped=True)
        except SolverFailedError as error:
            return Attempt(setting, failure=str(error))
        x = np.load(self._answer_file)
        if "lambdas" not in reply:
            return Attempt(setting, objective=objective(self._instance, x), **reply)
        objectives = [
            objective(replace(self._instance, lam=lam), x[k]) for k, lam in enumerate(reply["lambdas"])
        ]
        return Attempt(setting, objective=objectives[-1], objectives=objectives, **reply)

    def repeat(self, contender: Contender, first: Attempt, cap: float) -> list[Attempt]:
        """The first attempt and its repetitions. Short runs are noisy, so they get several chances."""
        attempts = [first]
        while (
            attempts[-1].objective is not None
            and len(attempts) < MAX_REPETITIONS
            and sum(attempt.seconds for attempt in attempts) < REPEAT_FOR_SECONDS
        ):
            attempts.append(self.attempt(contender, first.setting, cap))
        return attempts

    def _ready(self, contender: Contender) -> SolverProcess:
        process = self._processes.get(contender.name)
        if process is None or not process.alive:
            threads = 1 if contender.has_one_thread else self.threads
            process = self._processes[contender.name] = SolverProcess(contender, threads)
            self._prepared.discard(contender.name)
        if contender.name not in self._prepared:
            try:
                process.ask(MODELLING_CAP_SECONDS, instance_file=str(self._instance_file))
            except TimeoutError:
                raise SolverFailedError("the problem could not be stated in time") from None
            self._prepared.add(contender.name)
        return process

    def close(self) -> None:
        """End every process. The next attempt starts a fresh one."""
        while self._processes:
            self._processes.popitem()[1].close()
