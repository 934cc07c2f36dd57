"""`python -m benchmarks.chaos`"""

import argparse
import logging
import sys
from collections import Counter

import numpy as np

from app.local.signals import interrupt_on_stop_signals
from benchmarks.chaos import schedule, workload
from benchmarks.chaos.client import BrokenPromiseError
from benchmarks.chaos.run import fail_a_killer, log, run, staged
from benchmarks.process import ROOT

_LOGS = ROOT / ".bench/chaos"


def main() -> None:
    parser = argparse.ArgumentParser(prog="make chaos", description="Run jobs on a stack under faults.")
    parser.add_argument("--seed", type=int, default=0, help="of the data and the order of faults (0)")
    parser.add_argument("--jobs", type=int, default=240, help="under faults, at least (240)")
    parser.add_argument("--workers", type=int, default=2, help="(2)")
    parser.add_argument("--only", default="", metavar="TEXT", help="the rounds whose titles hold this text")
    options = parser.parse_args()
    if options.workers < 2:
        parser.error("It takes two workers or more, so that one can stand in for another.")
    random = np.random.default_rng(options.seed)
    rounds = [each for each in schedule.draw(random) if options.only in str(each)]
    if not rounds:
        parser.error(f"No round's title holds '{options.only}'.")

    log.addHandler(logging.StreamHandler(sys.stdout))
    log.handlers[0].setFormatter(logging.Formatter("%(asctime)s %(message)s", "%X"))
    log.setLevel(logging.INFO)
    interrupt_on_stop_signals()
    try:
        with staged(options.workers, _LOGS, shards=2) as scene:
            jobs = workload.upload(scene.client, random)
            if not options.only:
                fail_a_killer(scene, jobs.endless)
                log.info("It failed as worker_lost, after three attempts")
            summary = run(scene, jobs, rounds, max(options.jobs, 1))
    except BrokenPromiseError as error:
        sys.exit(f"\nFAILED. {error}\nThe logs are in {_LOGS}.")
    print(f"\nJobs: {_listed(summary.jobs)}")
    print(f"Faults: {_listed(summary.faults)}")
    print(f"Attempts lost and made again: {_listed(summary.lost_attempts)}")
    print("Every job ended exactly once, with the result of its calm run, and no result is orphaned.")


def _listed(counts: Counter[str]) -> str:
    return "\n".join([str(counts.total()), *(f"{count:6}  {name}" for name, count in sorted(counts.items()))])


if __name__ == "__main__":
    main()
