"""What must outlive a backup and a restore: a result, its model, and a job that had yet to run."""

from pytest import approx  # noqa: PT013

from tests.service.jobs import download, ended, fit, items, ok, predict, submit, uploads


def prepare(client, stop_worker):
    """Stops the worker, and returns the check for a client of the restored service."""
    spec = uploads(client) | {"lambda": [0.1, 10]}
    done = fit(client, spec)

    def answers(client):
        lists = [download(client, done, kind) for kind in ("nodes", "rows", "clusters", "edges", "path")]
        new_node = ok(predict(client, done, {"neighbors": [{"node": "a"}]}))
        return ended(client, done), lists, items(client, done, "nodes", step=0), new_node

    before = answers(client)
    stop_worker()
    queued = ok(submit(client, spec | {"lambda": 0.2}), 202)

    def check(client):
        assert ended(client, queued)["state"] == "succeeded"
        assert items(client, queued, "nodes")[0]["prediction"] == approx(0.1)
        assert answers(client) == before

    return check
