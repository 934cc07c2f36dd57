import signal
import subprocess
import sys

import psutil
import pytest

from app.local import child
from app.local.errors import LaunchError
from app.local.supervisor import supervise
from tests.stack.launcher import alive, stop_orphans


def test_a_child_that_cannot_start_is_quoted(tmp_path):
    with supervise(tmp_path) as supervisor:
        supervisor.start("broken", [sys.executable, "-c", "raise SystemExit('no disk left')"])
        with pytest.raises(LaunchError, match=r"broken process did not start \(no disk left\)"):
            supervisor.wait_for("It", lambda: False)


def test_a_child_s_json_log_is_quoted_by_its_message_and_set_aside_when_long(tmp_path, monkeypatch):
    monkeypatch.setattr(child, "MAX_LOG_BYTES", 10)
    line = '{"event": "no disk left"}'
    with supervise(tmp_path) as supervisor:
        broken = supervisor.start("broken", ["echo", line])
        with pytest.raises(LaunchError, match=r"did not start \(no disk left\)"):
            supervisor.wait_for("It", lambda: False)
        broken.rotate_log()
    assert broken.log_file.read_text() == ""
    assert (tmp_path / "logs" / "broken.previous.log").read_text() == f"{line}\n"


def test_a_child_that_ignores_its_signal_is_killed_with_all_that_it_started(tmp_path, monkeypatch):
    monkeypatch.setattr(child, "GRACE_SECONDS", 0.2)
    with supervise(tmp_path) as supervisor:
        stubborn = supervisor.start("stubborn", ["sh", "-c", "trap '' TERM; sleep 600 & wait"])
        supervisor.wait_for("It", psutil.Process(stubborn.pid).children)
        started = psutil.Process(stubborn.pid).children()
    assert stubborn.process.returncode == -signal.SIGKILL
    assert child.wait_until(lambda: not alive(started), 60)


def test_a_stranger_with_the_pid_of_a_former_child_is_left_alone(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        (tmp_path / "pids").mkdir()
        (tmp_path / "pids" / "00-worker.pid").write_text(f"{stranger.pid} SIGTERM\n")
        stop_orphans(tmp_path)
    assert stranger.returncode == 0
    assert not list((tmp_path / "pids").iterdir())
