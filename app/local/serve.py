"""`netlasso serve`: run the stack in the foreground until a signal ends it."""

import logging
import sys
import threading
from contextlib import suppress

from app.config import Settings
from app.local.demo import show_demo
from app.local.signals import interrupt_on_stop_signals
from app.local.stack import run_stack

log = logging.getLogger(__name__)


def serve(settings: Settings, *, demo: bool) -> None:
    logging.getLogger(__package__).addHandler(logging.StreamHandler(sys.stdout))
    logging.getLogger(__package__).setLevel(logging.INFO)
    interrupt_on_stop_signals()

    log.info("Starting netlasso. The very first start compiles the solver, which takes a minute or two.")
    with suppress(KeyboardInterrupt), run_stack(settings) as stack:
        log.info("netlasso is ready at %s (open it for the dashboard). Ctrl-C stops it.", stack.url)
        log.info("The API reference is at %s/docs", stack.url)
        log.info("Data and logs are in %s", stack.supervisor.folder)
        if not settings.database_url:
            log.info("Results are also readable with SQL at %s", stack.database_url)
        if demo:
            # On a thread, so that the children are looked after while it waits for its job.
            threading.Thread(target=show_demo, args=(stack.url, settings), daemon=True).start()
        stack.supervisor.keep_running()
    log.info("Stopped.")
