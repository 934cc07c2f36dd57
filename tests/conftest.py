"""Real Postgres, Redis, workers and API, started on demand by the code of `netlasso serve`."""

import os
import signal
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from app import startup
from app.config import Settings
from app.local import postgres
from app.local.folders import sockets_folder
from app.local.services import start_services
from app.local.stack import run_stack
from app.local.supervisor import supervise

LOG_LINES_ON_FAILURE = 40
# Each process keeps a stack of its own, which takes about a gigabyte.
MAX_PROCESSES = 6
# These start first, so that no core is left waiting for one of them at the end.
LONG_FILES = {
    "test_auto.py",
    "test_boost.py",
    "test_chaos.py",
    "test_defaults.py",
    "test_docs.py",
    "test_forms.py",
    "test_recovery.py",
    "test_pages.py",
    "test_serve.py",
    "test_storage.py",
    "test_their_servers.py",
    "test_format_1.py",
    "test_scale.py",
    "test_wheel.py",
}
running_stacks = []


def pytest_configure(config):
    # Keep the tests away from any deployment that the developer's environment points at.
    for name in Settings.model_fields.keys() - {"programs_dir", "conda_channel"}:
        os.environ.pop(f"NETLASSO_{name.upper()}", None)
    # A run that is told to stop takes its stacks down with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if config.getoption("numprocesses", None):
        # These libraries' idle threads spin, on cores that the other processes need.
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="passive")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """One more than the cores, since tests often wait. A single file runs in pytest's own process."""
    named = {Path(argument.partition("::")[0]) for argument in config.args}
    wanted = min((os.cpu_count() or 1) + 1, MAX_PROCESSES)
    if all(path.is_file() for path in named):
        return min(wanted, len(named)) if len(named) > 1 else 0
    return wanted


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with startup.importing():
        return (yield)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONG_FILES)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Show what the worker and the API said when a test fails."""
    report = yield
    if report.failed:
        for stack in running_stacks:
            for name in ("worker", "api"):
                lines = stack.children[name].log_file.read_text(errors="replace").splitlines()
                report.sections.append((f"{name} of {stack.url}", "\n".join(lines[-LOG_LINES_ON_FAILURE:])))
    return report


@contextmanager
def reachable_folder():
    """Unlike `tmp_path`, a folder that Postgres can enter when the tests run as root."""
    with tempfile.TemporaryDirectory(prefix="netlasso-test-", dir="/tmp") as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        yield folder


@dataclass(frozen=True)
class SharedServices:
    database_url: str
    broker_url: str
    sockets: Path

    def new_database(self):
        """The URL of a fresh database, without any table."""
        return postgres.ensure_database(self.sockets, f"test_{uuid.uuid4().hex}")


@pytest.fixture(scope="session")
def services():
    """Postgres and Redis alone. No worker listens on this broker, and the database is not migrated."""
    with reachable_folder() as folder, supervise(folder) as supervisor:
        started = start_services(supervisor, Settings())
        yield SharedServices(started.database_url, started.broker_url, sockets_folder(folder))


@contextmanager
def isolated_stack(services, **settings):
    """A stack with a database, a Redis and a port of its own."""
    with reachable_folder() as folder:
        defaults = {"data_dir": folder, "port": 0, "database_url": services.new_database()}
        with run_stack(Settings(**defaults | settings)) as stack:
            running_stacks.append(stack)
            try:
                yield stack
            finally:
                running_stacks.remove(stack)


@pytest.fixture(scope="session")
def stack(services):
    """The service without keys, shared by all tests: `url`, `database_url`, `broker_url`, `env`."""
    with isolated_stack(services) as stack:
        yield stack


@pytest.fixture(scope="session")
def client(stack):
    with httpx.Client(base_url=stack.url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def start_stack(services):
    """`start_stack(lease_seconds=1, api_keys=["k"])` gives a stack that ends with the test.

    Its `children` ("redis", "worker", "api"; with `database_url=None` also "postgres") have `pid`,
    `send_signal`, `stop` and `restart`. Nothing restarts a child but the test.
    """
    with ExitStack() as stacks:
        yield lambda **settings: stacks.enter_context(isolated_stack(services, **settings))


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public reference data sets, which are not part of the repository."""
    if not os.environ.get("NETLASSO_DATA"):
        pytest.skip("NETLASSO_DATA does not name the folder of reference data sets")
    return Path(os.environ["NETLASSO_DATA"])
