"""Servers as other people run them: on TCP, with passwords, a pooler and TLS."""

import os
import shutil
import signal
import socket
import subprocess

import pytest

from app.config import Settings
from app.local import account
from app.local.services import install_services

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def require_pgbouncer():
    if not PGBOUNCER:
        give_up = pytest.fail if os.environ.get("NETLASSO_REQUIRE_PGBOUNCER") else pytest.skip
        give_up("This test needs `pgbouncer` on PATH")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        return reserved.getsockname()[1]


def run(*command, **options):
    subprocess.run(command, check=True, capture_output=True, **account.process_options(), **options)


def start(supervisor, name, command, port, stop_signal=signal.SIGTERM):
    def listens():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    supervisor.start(name, command, stop_signal, **account.process_options())
    supervisor.wait_for(name, listens)


def readable(file, text):
    file.write_text(text)
    file.chmod(0o644)
    return file


def start_postgres(supervisor, programs, port, user, password, database, initdb_options):
    """As its container image does."""
    cluster = account.private_folder(supervisor.folder / "postgres")
    login = ["-U", user, "--pwfile", readable(supervisor.folder / "password", password)]
    run(programs / "initdb", "-D", cluster, *login, "--auth=scram-sha-256", "--no-sync", *initdb_options)
    single = [programs / "postgres", "--single", "-F", "-D", cluster, "postgres"]
    run(*single, input=f"CREATE DATABASE {database}\n".encode())
    server = [programs / "postgres", "-F", "-D", cluster, "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    supervisor.start("postgres", server, signal.SIGINT, **account.process_options())
    probe = [programs / "pg_isready", "--quiet", "-h", "127.0.0.1", "-p", str(port), "-U", user]
    supervisor.wait_for("Postgres", lambda: subprocess.run(probe).returncode == 0)


def start_pgbouncer(supervisor, postgres_port, user, password):
    """Returns its port. It forgets all of a session after each transaction, as if another had been dealt."""
    port = free_port()
    users = readable(supervisor.folder / "users.txt", f'"{user}" "{password}"\n')
    lines = [
        "[databases]",
        f"* = host=127.0.0.1 port={postgres_port}",
        "[pgbouncer]",
        "listen_addr = 127.0.0.1",
        f"listen_port = {port}",
        "unix_socket_dir =",
        "auth_type = scram-sha-256",
        f"auth_file = {users}",
        "pool_mode = transaction",
        "server_reset_query_always = 1",
    ]
    configuration = readable(supervisor.folder / "pgbouncer.ini", "\n".join([*lines, ""]))
    start(supervisor, "pgbouncer", [PGBOUNCER, configuration], port)
    return port


def start_redis_with_tls(supervisor, password):
    """Returns its port, and its certificate, which is signed by itself and valid for 127.0.0.1."""
    programs, folder = install_services(Settings()), account.private_folder(supervisor.folder / "redis")
    port, certificate, key = free_port(), folder / "certificate.pem", folder / "key.pem"
    run(
        *(programs / "openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=queue"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate),
    )
    options = {"bind": "127.0.0.1", "port": 0, "dir": folder, "save": "", "requirepass": password}
    options |= {"tls-port": port, "tls-cert-file": certificate, "tls-key-file": key, "tls-auth-clients": "no"}
    arguments = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    start(supervisor, "redis", [programs / "redis-server", *arguments], port)
    return port, certificate
