"""Owns a data folder and the processes that run on it."""

import logging
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn

from app.local.child import PREVIOUS_LOG, Child, stop_recorded, wait_until
from app.local.errors import LaunchError
from app.local.locks import locked
from app.local.signals import uninterrupted

log = logging.getLogger(__name__)

# Long enough for Postgres to recover from a crash, or for a worker to compile its kernels.
START_SECONDS = 600.0
RESTART_PAUSE_SECONDS = 2.0
POLL_SECONDS = 0.1


class Supervisor:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder = folder
        self.cleanup = cleanup
        self.children: dict[str, Child] = {}
        self.logs = folder / "logs"
        self._pids = folder / "pids"
        self.logs.mkdir(mode=0o700, exist_ok=True)
        self._pids.mkdir(mode=0o700, exist_ok=True)

    def start(
        self,
        name: str,
        command: Sequence[str | Path],
        stop_signal: signal.Signals = signal.SIGTERM,
        **options: Any,
    ) -> Child:
        """Start a child, with `options` for `subprocess.Popen`. Children stop in reverse order."""
        log_file = self.logs / f"{name}.log"
        if log_file.exists():
            log_file.replace(log_file.with_suffix(PREVIOUS_LOG))
        pid_file = self._pids / f"{len(self.children):02}-{name}.pid"
        with uninterrupted():  # No child may run before its stop is arranged.
            child = self.children[name] = Child(name, command, pid_file, log_file, stop_signal, options)
            self.cleanup.callback(child.stop)
        return child

    def stop_orphans(self) -> None:
        for pid_file in sorted(self._pids.glob("*.pid"), reverse=True):
            stop_recorded(pid_file)

    def wait_for(self, what: str, ready: Callable[[], bool]) -> None:
        """Wait until `ready`, and fail at once if a child exits meanwhile."""

        def all_running_and_ready() -> bool:
            for child in self.children.values():
                if not child.running:
                    raise LaunchError(
                        f"The {child.name} process did not start ({child.last_words()}): "
                        f"see {child.log_file}."
                    )
            return ready()

        if not wait_until(all_running_and_ready, START_SECONDS, POLL_SECONDS):
            raise LaunchError(f"{what} was not ready after {START_SECONDS:.0f} seconds: see {self.logs}.")

    def keep_running(self) -> NoReturn:
        """Restart every child that exits, until interrupted."""
        while True:
            for child in self.children.values():
                child.rotate_log()
                if not child.running and time.monotonic() - child.started_at > RESTART_PAUSE_SECONDS:
                    log.warning(
                        "The %s process exited with status %s; restarting it. See %s.",
                        child.name,
                        child.process.returncode,
                        child.log_file,
                    )
                    child.restart()
            time.sleep(POLL_SECONDS)


@contextmanager
def supervise(folder: Path) -> Iterator[Supervisor]:
    """Take over a data folder. On the way out, every child is stopped."""
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(locked(folder / "launcher.lock", wait=False))
        except BlockingIOError:
            raise LaunchError(
                f"The data folder {folder} is in use by another netlasso: stop that one, or pass --data-dir."
            ) from None
        except OSError as error:
            raise LaunchError(f"Cannot write to the data folder {folder}: {error.strerror}.") from error
        supervisor = Supervisor(folder, cleanup)
        supervisor.stop_orphans()
        yield supervisor
