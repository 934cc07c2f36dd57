"""docker-compose.yml without a Docker engine: Compose itself reads the file, and we run what it says."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

from app.config import Settings
from app.local.services import install_services
from app.local.supervisor import supervise
from tests.prepare import install_compose
from tests.stack import backups, servers

ROOT = Path(__file__).parents[2]


def read_compose_file(env_file, *options):
    command = [install_compose(), "--env-file", env_file, *options, "config", "--format=json"]
    return subprocess.run(command, cwd=ROOT, env={"PATH": os.defpath}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def env_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose")
    subprocess.run(
        ["make", "-f", ROOT / "Makefile", f"PYTHON={sys.executable}", ".env"], cwd=folder, check=True
    )
    return folder / ".env"


@pytest.fixture(scope="module")
def containers(env_file):
    config = read_compose_file(env_file)
    assert (config.returncode, config.stderr) == (0, "")
    return json.loads(config.stdout)["services"]


def test_the_generated_secrets_are_private(env_file):
    assert env_file.stat().st_mode & 0o777 == 0o600


def test_compose_asks_for_a_key(tmp_path):
    (tmp_path / ".env").write_text("POSTGRES_PASSWORD=given\n")
    config = read_compose_file(tmp_path / ".env")
    assert config.returncode != 0
    assert "the API needs a key" in config.stderr


def test_every_setting_reaches_the_containers(env_file, tmp_path):
    only_for_serve = {"host", "port", "data_dir", "programs_dir", "conda_channel", "shards"}
    names = Settings.model_fields.keys() - only_for_serve - {"database_url", "broker_url"}
    given = {f"NETLASSO_{name.upper()}": name for name in names}
    (tmp_path / ".env").write_text(env_file.read_text() + "".join(f"{n}={v}\n" for n, v in given.items()))
    containers = json.loads(read_compose_file(tmp_path / ".env").stdout)["services"]
    assert given.items() - containers["api"]["environment"].items() == set()
    withheld = given.items() - containers["worker"]["environment"].items()
    assert {name for _, name in withheld} == {"api_keys", "read_keys", "root_path"}


def test_only_the_api_is_published_and_only_on_loopback(env_file):
    containers = json.loads(read_compose_file(env_file, "--profile=cluster").stdout)["services"]
    assert "NETLASSO_DATABASE_URL" not in containers["shard"]["environment"]
    published = [(name, port["host_ip"]) for name in containers for port in containers[name].get("ports", [])]
    assert published == [("api", "127.0.0.1")]


def on_this_machine(containers):
    """The same services, with loopback for their host names and free ports for theirs."""
    text = json.dumps(containers).replace("@postgres:", "@127.0.0.1:").replace("//redis:", "//127.0.0.1:")
    ports = {}
    with ExitStack() as reserved:
        for port in ("5432", "6379", "8000"):
            ports[port] = reserved.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    return json.loads(re.sub(rf"\b({'|'.join(ports)})\b", lambda port: str(ports[port[0]]), text)), ports


@pytest.mark.thorough
def test_the_services_own_commands_solve_a_job_and_restore_a_backup(containers, folder, dead_address):
    containers, ports = on_this_machine(containers)
    url, api = f"http://127.0.0.1:{ports['8000']}", containers["api"]["environment"]
    installed = install_services(Settings())
    path = os.pathsep.join([str(Path(sys.executable).parent), str(installed), os.defpath])

    def inside(name):
        # Docker hands its own proxy to every container.
        given = {"PATH": path, "http_proxy": f"http://{dead_address}", "no_proxy": ""}
        return {"cwd": folder, "env": os.environ | given | containers[name].get("environment", {})}

    def is_ready(client):
        with suppress(httpx.TransportError):
            return client.get(f"{url}/readyz").is_success

    def wait_until_healthy(name):
        _, *probe = containers[name]["healthcheck"]["test"]
        if name == "api":
            # Its probe starts a Python each time, which takes a core from the services that it waits for.
            with httpx.Client(trust_env=False) as client:
                supervisor.wait_for(name, lambda: is_ready(client))
        supervisor.wait_for(name, lambda: subprocess.run(probe, **inside(name)).returncode == 0)

    with supervise(folder) as supervisor:
        image = containers["postgres"]["environment"]
        user, password, database = (image[f"POSTGRES_{name}"] for name in ("USER", "PASSWORD", "DB"))
        options = shlex.split(image["POSTGRES_INITDB_ARGS"])
        servers.start_postgres(supervisor, installed, ports["5432"], user, password, database, options)
        supervisor.start("redis", [*containers["redis"]["command"], "--bind", "127.0.0.1"], **inside("redis"))
        wait_until_healthy("postgres")
        wait_until_healthy("redis")
        subprocess.run(containers["migrate"]["command"], check=True, **inside("migrate"))
        for name in ("worker", "api"):
            supervisor.start(name, containers[name]["command"], **inside(name))
        wait_until_healthy("api")

        assert httpx.get(f"{url}/v1/jobs", trust_env=False).status_code == 401
        key = {"Authorization": f"Bearer {api['NETLASSO_API_KEYS']}"}
        with httpx.Client(base_url=url, headers=key, timeout=120, trust_env=False) as client:
            check = backups.prepare(client, supervisor.children["worker"].stop)
            back_up, restore = commands_in_postgres()
            # Inside the container they would need no address and no password.
            server = {"PGHOST": "127.0.0.1", "PGPORT": str(ports["5432"]), "PGPASSWORD": password}
            new_volume = "dropdb -U netlasso --force netlasso && createdb -U netlasso netlasso"
            for command in (back_up, new_volume, restore):
                subprocess.run(command, shell=True, check=True, cwd=folder, env={"PATH": path} | server)
            subprocess.run(containers["migrate"]["command"], check=True, **inside("migrate"))
            for name in ("worker", "api"):
                supervisor.children[name].restart()
            wait_until_healthy("api")
            check(client)


def commands_in_postgres():
    manual = (ROOT / "docs/guides/operations.md").read_text()
    return re.findall(r"^docker compose exec -T postgres (pg_.*)", manual, re.MULTILINE)
