import subprocess

import httpx
import psycopg
import pytest

from app.config import Settings
from app.local.child import wait_until
from app.local.stack import run_stack
from tests.service import jobs
from tests.stack import backups
from tests.stack.launcher import NETLASSO, refusal


def netlasso(*arguments):
    subprocess.run([NETLASSO, *arguments], check=True, timeout=300)


def client_of(stack):
    return httpx.Client(base_url=stack.url, timeout=120, trust_env=False)


def test_a_backup_of_a_running_service_restores_into_a_new_folder(folder, start_stack, services):
    original, archive = start_stack(database_url=None), folder / "netlasso.dump"
    with client_of(original) as client:
        check = backups.prepare(client, original.children["worker"])
    netlasso("backup", archive, "--data-dir", original.supervisor.folder)
    assert archive.stat().st_mode & 0o777 == 0o600
    assert "exists already" in refusal("backup", archive, "--data-dir", original.supervisor.folder)
    assert "is not empty" in refusal("restore", archive, "--data-dir", original.supervisor.folder)

    netlasso("restore", archive, "--data-dir", folder)
    # Over the limit from the start, which must stop new jobs and nothing else.
    with (
        run_stack(Settings(data_dir=folder, port=0, max_result_bytes=1)) as stack,
        client_of(stack) as client,
    ):
        check(client)
        spec = jobs.uploads(client)
        assert "NETLASSO_MAX_RESULT_BYTES" in jobs.refusal(jobs.submit(client, spec), 429)["detail"]
        for job in jobs.ok(client.get("/v1/jobs"))["items"]:
            client.delete(f"/v1/jobs/{job['id']}")
        jobs.fit(client, spec)
        assert wait_until(lambda: jobs.submit(client, spec).status_code == 429, 60, interval=0.2)

    cut_short, database_url = folder / "short.dump", services.new_database()
    cut_short.write_bytes(archive.read_bytes()[: archive.stat().st_size * 9 // 10])
    assert "Could not restore" in refusal("restore", cut_short, NETLASSO_DATABASE_URL=database_url)
    with psycopg.connect(database_url) as connection:
        assert connection.execute("SELECT to_regclass('jobs')").fetchone() == (None,)


def test_a_folder_without_a_database_is_not_backed_up(folder):
    assert "There is no database" in refusal("backup", folder / "x.dump", "--data-dir", folder)


@pytest.mark.parametrize("url", ["postgresql://netlasso:secret@{}/netlasso", "mysql://netlasso:secret@{}"])
def test_a_failed_backup_leaves_no_file_and_shows_no_password(tmp_path, dead_address, url):
    sentence = refusal("backup", tmp_path / "x.dump", NETLASSO_DATABASE_URL=url.format(dead_address))
    assert "secret" not in sentence
    assert list(tmp_path.iterdir()) == []
