"""Two shards with TLS, each in a network namespace of its own, beside the same on loopback.

The scheduler and the coordinator are in a third namespace, with the bridge. The machine's own network is not
touched. It takes root and iproute2.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from distributed import Client

import solver
from app import cluster
from app.config import settings
from app.local.cluster import DASK
from app.local.supervisor import supervise
from benchmarks.adapters.netlasso import problem_of
from benchmarks.figures import Figure, timed
from benchmarks.process import ROOT
from benchmarks.shards.cases import PLANAR, warm_up
from benchmarks.shards.wire import MTU, wire

_NETWORK, _N_SHARDS = "10.0.0", 2
_DELAYS_IN_SECONDS = 0.0, 0.001


class _UnavailableError(Exception):
    pass


def measure(seed: int) -> list[Figure]:
    with TemporaryDirectory() as name, ExitStack() as cleanup:
        folder, what = Path(name), f"{_N_SHARDS} shards in namespaces"
        try:
            hub, *spokes = _namespaces(cleanup)
            _run(
                "openssl req -x509 -newkey rsa:3072 -nodes -subj /CN=netlasso -keyout key -out cert "
                "-addext keyUsage=critical,digitalSignature,keyCertSign",
                folder,
            )
        except _UnavailableError as error:
            return [Figure(f"{what}: skipped, since {error}", 0, "runs")]
        figures, loopback = [], _seconds(folder, hub, [hub] * _N_SHARDS, "127.0.0.1", seed)
        for delay in _DELAYS_IN_SECONDS:
            with _linked(hub, spokes, delay):
                seconds = _seconds(folder, hub, spokes, f"{_NETWORK}.1", seed)
            delayed = f"{what}, with a delay of {1000 * delay:g} ms"
            figures.append(Figure(delayed, seconds, "s", loopback, "on loopback"))
    return figures


def _run(command: str, folder: Path | None = None) -> None:
    program = command.partition(" ")[0]
    try:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True, text=True)
    except FileNotFoundError:
        raise _UnavailableError(f"`{program}` is not installed") from None
    except subprocess.CalledProcessError as error:
        raise _UnavailableError(f"`{program}` failed ({' '.join(error.stderr.split())})") from None


def _namespaces(cleanup: ExitStack) -> list[str]:
    hub, *_ = names = [f"netlasso-{uuid4().hex[:8]}" for _ in range(1 + _N_SHARDS)]
    for name in names:
        _run(f"ip netns add {name}")
        cleanup.callback(_run, f"ip netns delete {name}")
        _run(f"ip -n {name} link set dev lo up")
    _run(f"ip -n {hub} link add name bridge0 type bridge")
    _run(f"ip -n {hub} address add {_NETWORK}.1/24 dev bridge0")
    _run(f"ip -n {hub} link set dev bridge0 up")
    return names


@contextmanager
def _linked(hub: str, spokes: list[str], delay: float) -> Iterator[None]:
    """A frame is delayed as it leaves a shard, so once on its way to any other process."""
    with ExitStack() as wires:
        for number, spoke in enumerate(spokes, 2):
            wires.enter_context(wire((spoke, "uplink"), (hub, f"port{number}"), delay))
            _run(f"ip -n {hub} link set dev port{number} mtu {MTU} master bridge0 up")
            _run(f"ip -n {spoke} address add {_NETWORK}.{number}/24 dev uplink")
            _run(f"ip -n {spoke} link set dev uplink address 02:00:00:00:00:{number:02x} mtu {MTU} up")
        yield


def _seconds(folder: Path, hub: str, spokes: list[str], host: str, seed: int) -> float:
    own = {"DASK_URL": f"tls://{host}:8786", "THREADS": 1, "DASK_KEY_FILE": folder / "key"}
    own |= dict.fromkeys(["DASK_CA_FILE", "DASK_CERT_FILE"], folder / "cert")
    env, inside = os.environ | {f"NETLASSO_{k}": str(v) for k, v in own.items()}, ["ip", "netns", "exec"]
    with supervise(folder) as supervisor:
        supervisor.start("scheduler", [*inside, hub, *DASK, "scheduler"], env=env)
        for number, spoke in enumerate(spokes):
            supervisor.start(f"shard-{number}", [*inside, spoke, *DASK, "shard"], env=env)
        coordinator = [*inside, hub, sys.executable, "-m", __name__, str(seed)]
        return float(subprocess.check_output(coordinator, env=env, cwd=ROOT))


def _coordinate(seed: int) -> float:
    problem = problem_of(PLANAR.instance(seed))
    with Client(settings().dask_url, security=cluster.security(settings()), direct_to_workers=True) as client:
        client.wait_for_workers(_N_SHARDS, timeout=600)
        warm_up(client)
        return timed(solver.solve, problem, PLANAR.lam, client=client)[1]


if __name__ == "__main__":
    print(_coordinate(int(sys.argv[1])))
