"""Two shards with TLS, each in a network namespace of its own, beside the same on loopback.

The scheduler and the coordinator are in a third namespace, with the bridge. The machine's own network is not
touched. It takes root and iproute2, and the delay takes the kernel's netem.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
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

_NETWORK, _N_SHARDS = "10.0.0", 2
# Each way, since every packet leaves through one shard's link.
_DELAY = "qdisc add dev uplink root netem delay 1ms"


class _UnavailableError(Exception):
    pass


def measure(seed: int) -> list[Figure]:
    figures = []
    with TemporaryDirectory() as name, ExitStack() as cleanup:
        folder, wanted = Path(name), f"{_N_SHARDS} shards in namespaces, with a delay of 1 ms"
        try:
            hub, *spokes = _namespaces(cleanup)
            _run(
                "openssl req -x509 -newkey rsa:3072 -nodes -subj /CN=netlasso -keyout key -out cert "
                "-addext keyUsage=critical,digitalSignature,keyCertSign",
                folder,
            )
            loopback = _seconds(folder, hub, [hub] * _N_SHARDS, "127.0.0.1", seed)

            def across(what: str) -> Figure:
                seconds = _seconds(folder, hub, spokes, f"{_NETWORK}.1", seed)
                return Figure(what, seconds, "s", loopback, "on loopback")

            figures.append(across(f"{_N_SHARDS} shards in namespaces, with no delay"))
            for spoke in spokes:
                _run(f"tc -n {spoke} {_DELAY}")
            figures.append(across(wanted))
        except _UnavailableError as error:
            figures.append(Figure(f"{wanted}: skipped, since {error}", 0, "runs"))
    return figures


def _run(command: str, folder: Path | None = None) -> None:
    program = command.partition(" ")[0]
    try:
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True, text=True)
    except FileNotFoundError:
        raise _UnavailableError(f"`{program}` is not installed") from None
    except subprocess.CalledProcessError as error:
        what = "netem is unavailable" if program == "tc" else f"`{program}` failed"
        raise _UnavailableError(f"{what} ({' '.join(error.stderr.split())})") from None


def _namespaces(cleanup: ExitStack) -> list[str]:
    hub, *spokes = names = [f"netlasso-{uuid4().hex[:8]}" for _ in range(1 + _N_SHARDS)]
    for name in names:
        _run(f"ip netns add {name}")
        cleanup.callback(_run, f"ip netns delete {name}")
        _run(f"ip -n {name} link set dev lo up")
    _run(f"ip -n {hub} link add name uplink type bridge")
    for number, spoke in enumerate(spokes):
        _run(f"ip -n {hub} link add name port{number} type veth peer name uplink netns {spoke}")
        _run(f"ip -n {hub} link set dev port{number} master uplink up")
    for number, name in enumerate(names, 1):
        _run(f"ip -n {name} address add {_NETWORK}.{number}/24 dev uplink")
        _run(f"ip -n {name} link set dev uplink up")
    return names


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
