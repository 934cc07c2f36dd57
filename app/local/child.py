"""One supervised process.

A child leads a process group of its own, so that it stops in its turn and with all that it started. It
inherits the lock on its pid file: while that lock is held, the pid in the file is still that child, and never
a stranger that was given the same number. That is how a launcher finds the orphans of one that was killed.
"""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.local.locks import is_locked, locked
from app.local.signals import uninterrupted

GRACE_SECONDS = 10.0
POLL_SECONDS = 0.02
MAX_LOG_BYTES = 100 * 1024**2
PREVIOUS_LOG = ".previous.log"


@dataclass
class Child:
    name: str
    command: Sequence[str | Path]
    pid_file: Path
    log_file: Path
    stop_signal: signal.Signals = signal.SIGTERM
    options: Mapping[str, Any] = field(default_factory=dict)
    process: subprocess.Popen[bytes] = field(init=False)
    started_at: float = field(init=False)

    def __post_init__(self) -> None:
        self._start()

    @property
    def pid(self) -> int:
        return self.process.pid

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def send_signal(self, number: signal.Signals) -> None:
        """Signal the child and everything that it started."""
        _signal_group(self.pid, number)

    def stop(self) -> None:
        if not self.pid_file.exists():
            return
        stop_recorded(self.pid_file)
        self.send_signal(signal.SIGKILL)  # A child that crashed leaves its own children behind.
        self.process.wait()

    def restart(self) -> None:
        self.stop()
        with uninterrupted():
            self._start()

    def rotate_log(self) -> None:
        """Copied and not renamed, since the child goes on appending to the file that it has open."""
        with suppress(OSError):  # A log that was deleted, or a full disk, must not stop the stack.
            if self.log_file.stat().st_size > MAX_LOG_BYTES:
                shutil.copyfile(self.log_file, self.log_file.with_suffix(PREVIOUS_LOG))
                os.truncate(self.log_file, 0)

    def last_words(self) -> str:
        lines = self.log_file.read_text(errors="replace").strip().splitlines()
        last = lines[-1].strip() if lines else "no output"
        try:
            return str(json.loads(last)["event"]).strip().rpartition("\n")[2]
        except ValueError, LookupError, TypeError:
            return last  # Postgres and Redis write plain text.

    def _start(self) -> None:
        options = dict(self.options)
        with locked(self.pid_file) as pid_file, self.log_file.open("ab") as log_file:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                start_new_session=True,
                pass_fds=[pid_file.fileno(), *options.pop("pass_fds", ())],
                **options,
            )
            pid_file.write(f"{self.pid} {self.stop_signal.name}\n")
        self.started_at = time.monotonic()


def stop_recorded(pid_file: Path) -> None:
    """Stop the process of a pid file, politely and then by force, whichever launcher started it."""
    if is_locked(pid_file) and (record := pid_file.read_text().split()):
        pid, stop_signal = int(record[0]), signal.Signals[record[1]]
        with suppress(ProcessLookupError):
            os.kill(pid, stop_signal)
        _signal_group(pid, signal.SIGCONT)
        wait_until(lambda: not is_locked(pid_file), GRACE_SECONDS)
        _signal_group(pid, signal.SIGKILL)
        wait_until(lambda: not is_locked(pid_file), GRACE_SECONDS)
    pid_file.unlink()


def wait_until(condition: Callable[[], bool], seconds: float, interval: float = POLL_SECONDS) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True


def _signal_group(leader: int, number: signal.Signals) -> None:
    # macOS answers EPERM for a group of which only zombies are left.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
