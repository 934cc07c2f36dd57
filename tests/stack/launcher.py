"""`netlasso serve` as a user runs it: a process that prints to a terminal and receives signals."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from app.local.child import wait_until
from app.local.supervisor import START_SECONDS, supervise

NETLASSO = Path(sys.executable).with_name("netlasso")


def refusal(*arguments, **env):
    """Run a command that must fail, and return the one line in which it says why."""
    done = subprocess.run(
        [NETLASSO, *map(str, arguments)], env=os.environ | env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 1, done.stdout + done.stderr
    [sentence] = done.stderr.splitlines()
    return sentence


def paste(line, **env):
    answer = subprocess.run(line, shell=True, env=os.environ | env, capture_output=True, check=True)
    [prediction] = json.loads(answer.stdout)["predictions"]
    return prediction["prediction"]


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if is_alive(process)]


class Launcher:
    def __init__(self, folder, program, arguments, options):
        self.folder = folder
        self.transcript = folder / "terminal.txt"
        with self.transcript.open("w") as terminal:
            self.process = subprocess.Popen(
                [program, "serve", "--data-dir", folder, "--port=0", *arguments],
                stdout=terminal,
                stderr=terminal,
                **options,
            )

    def printed(self, pattern):
        """Wait for the pattern on the terminal, and return its first group."""

        def match():
            return re.search(pattern, self.transcript.read_text(), re.MULTILINE)

        def given_up():
            return self.process.poll() is not None or "demo failed" in self.transcript.read_text()

        wait_until(lambda: match() or given_up(), START_SECONDS)
        assert match(), self.transcript.read_text()
        return match()[1]

    @property
    def url(self):
        return self.printed(r"ready at (\S+) ")

    @property
    def curl_line(self):
        return self.printed(r"^ +(curl .*)\n")

    def get(self, path):
        return httpx.get(self.url + path, timeout=120, trust_env=False)

    def post(self, path, body):
        return httpx.post(
            self.url + path, json=body, headers={"Prefer": "wait=120"}, timeout=180, trust_env=False
        )

    def child(self, name):
        [pid_file] = (self.folder / "pids").glob(f"*-{name}.pid")
        return psutil.Process(int(pid_file.read_text().split()[0]))

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def serving(folder, *arguments, program=NETLASSO, options=None, **env):
    """`options` are those of `subprocess.Popen`. Without them it runs in our environment, plus `env`."""
    launcher = Launcher(folder, program, arguments, options or {"env": os.environ | env})
    try:
        yield launcher
    finally:
        launcher.process.terminate()
        launcher.process.wait()


def stop_orphans(folder):
    with supervise(folder):
        pass
