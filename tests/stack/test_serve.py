import signal

import httpx
import pytest

from app.local.child import wait_until
from tests.stack.launcher import alive, paste, refusal, serving

PATIENCE_SECONDS = 120


@pytest.mark.thorough
def test_data_outlives_crashed_children_and_a_killed_launcher(folder, dead_address):
    with serving(folder, "--demo") as first:
        url, curl_line = first.url, first.curl_line
        prediction = paste(curl_line)
        assert prediction == pytest.approx(520e3, rel=0.1)
        assert "is in use by another netlasso" in refusal("serve", "--data-dir", folder, "--port=0")

        crashed = first.descendants()
        for name in ("postgres", "redis", "worker", "api"):
            first.child(name).kill()
        assert wait_until(lambda: not alive(crashed), PATIENCE_SECONDS), alive(crashed)
        assert wait_until(lambda: first.get("/readyz").is_success, PATIENCE_SECONDS, interval=0.2)
        [demo] = first.get("/v1/jobs").json()["items"]
        assert first.printed(r"See it at (\S+)") == f"{url}/#/jobs/{demo['id']}"
        refit = first.post("/v1/jobs", demo["resolved"] | {"name": "refit"})
        assert refit.json()["state"] == "succeeded"
        assert first.printed(r"worker process exited with status (\S+);") == "-9"

        orphans = first.descendants()
        first.process.kill()
    assert alive(orphans)

    offline = {"NETLASSO_CONDA_CHANNEL": f"http://{dead_address}/channel"}
    with serving(folder, "--demo", f"--port={httpx.URL(url).port}", **offline) as second:
        assert second.curl_line == curl_line
        assert not alive(orphans)
        assert paste(curl_line) == prediction
        for collection, count in {"datasets": 1, "jobs": 2}.items():
            assert len(second.get(f"/v1/{collection}").json()["items"]) == count

        children = second.descendants()
        second.process.send_signal(signal.SIGINT)
        assert second.process.wait() == 0
        assert wait_until(lambda: not alive(children), PATIENCE_SECONDS), alive(children)


def test_ctrl_c_during_the_start_leaves_nothing_running(folder):
    with serving(folder) as launcher:
        assert wait_until((folder / "logs" / "redis.log").exists, PATIENCE_SECONDS)
        children = launcher.descendants()
        launcher.process.send_signal(signal.SIGINT)
        assert launcher.process.wait() == 0
        assert children
        assert wait_until(lambda: not alive(children), PATIENCE_SECONDS), alive(children)
        assert "Traceback" not in launcher.transcript.read_text()
