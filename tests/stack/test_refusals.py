"""What stops a start is said in one sentence, with the mend."""

import os
import socket
import subprocess
import sys

import pytest

from tests.stack.launcher import refusal


def test_a_busy_port(folder):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert refusal("serve", "--data-dir", folder, "--port", port).startswith(f"Port {port} is in use")


def test_a_failed_download(folder, dead_address):
    sentence = refusal(
        *("serve", "--data-dir", folder, "--port=0"),
        NETLASSO_PROGRAMS_DIR=str(folder / "programs"),
        NETLASSO_CONDA_CHANNEL=f"http://{dead_address}/channel",
    )
    assert sentence.startswith("Could not download postgresql")
    assert dead_address in sentence


def test_a_public_address_without_keys(folder):
    assert "set NETLASSO_API_KEYS" in refusal("serve", "--data-dir", folder, "--host=0.0.0.0", "--port=0")


def test_a_database_that_does_not_answer(folder, dead_address):
    sentence = refusal(
        *("serve", "--data-dir", folder, "--port=0"),
        NETLASSO_DATABASE_URL=f"postgresql://netlasso:hunter2@{dead_address}/netlasso",
        NETLASSO_BROKER_URL=f"redis://{dead_address}",
    )
    assert sentence.startswith("Could not migrate the database at NETLASSO_DATABASE_URL")
    assert "hunter2" not in sentence


def test_a_data_folder_that_is_a_file(tmp_path):
    (tmp_path / "file").touch()
    assert refusal("serve", "--data-dir", tmp_path / "file").startswith("Cannot create the folder")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs Postgres under another account")
def test_a_data_folder_that_postgres_cannot_enter(tmp_path):
    tmp_path.chmod(0o700)
    assert "cannot enter" in refusal("serve", "--data-dir", tmp_path / "data", "--port=0")


@pytest.mark.parametrize(
    ("arguments", "env", "start"),
    [
        (["serve", "--workers=0"], {}, "--workers is not valid"),
        (["api"], {"NETLASSO_PORT": "http"}, "NETLASSO_PORT is not valid"),
        (["worker"], {}, "Set NETLASSO_DATABASE_URL and NETLASSO_BROKER_URL"),
    ],
)
def test_a_wrong_or_missing_setting(arguments, env, start):
    assert refusal(*arguments, **env).startswith(start)


def test_the_command_line_loads_no_library_before_it_needs_one():
    script = "import sys, app.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {"numpy", "polars", "sqlalchemy", "fastapi", "rattler"}.isdisjoint(loaded.stdout.split())
