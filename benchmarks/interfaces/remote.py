"""The same work over HTTP, through the client, and by command."""

import subprocess
from collections.abc import Callable
from typing import Any, NamedTuple

import httpx

from app.client import Client, Job
from app.local.stack import NETLASSO
from benchmarks.interfaces.towns import PLACE, Towns

Spec = dict[str, Any]
Action = Callable[[], object]


class Ways(NamedTuple):
    http: Action
    client: Action
    command: Action | None


class Remote:
    def __init__(self, http: httpx.Client, client: Client, towns: Towns) -> None:
        self._http, self._client, self._towns = http, client, towns

    def fit(self, spec: Spec, *, uploads_graph: bool) -> Ways:
        """From the tables to every node's result."""
        towns = self._towns

        def upload(kind: str, name: str) -> Any:
            return self._call("POST", f"/v1/{kind}", content=towns.file(name).read_bytes()).json()["id"]

        def by_http() -> None:
            ids = {
                "dataset": upload("datasets", "table"),
                "graph": upload("graphs", "edges") if uploads_graph else PLACE,
            }
            job = self._call("POST", "/v1/jobs", json=spec | ids).json()
            self._call("GET", f"/v1/jobs/{job['id']}/nodes?format=csv")

        graph = ["--graph", towns.file("edges")] if uploads_graph else ["--coordinates", *PLACE.values()]
        options = [
            part
            for field, value in spec.items()
            for part in (f"--{field.replace('_', '-')}", *(value if isinstance(value, list) else [value]))
        ]
        return Ways(
            by_http,
            lambda: self.job(spec, uploads_graph=uploads_graph).nodes(),
            self._command("fit", towns.file("table"), *graph, *options, "--write", "nodes"),
        )

    def job(self, spec: Spec, *, uploads_graph: bool) -> Job:
        graph = self._towns.edges if uploads_graph else PLACE
        return self._client.fit(self._towns.table, graph, progress=False, **spec)

    def download(self, job: Job) -> Ways:
        return Ways(
            lambda: self._call("GET", f"/v1/jobs/{job.id}/nodes?format=csv"),
            job.nodes,
            self._command("jobs", "download", job.id, "nodes"),
        )

    def predict(self, job: Job) -> Ways:
        file = self._towns.file("new")
        return Ways(
            lambda: self._call("POST", f"/v1/jobs/{job.id}/predict?format=csv", content=file.read_bytes()),
            lambda: job.predict(self._towns.new),
            self._command("predict", job.id, file),
        )

    def predict_one(self, job: Job) -> Ways:
        values, file = self._towns.new.row(0, named=True), self._towns.file("one")
        self._towns.new.head(1).write_csv(file)
        return Ways(
            lambda: self._call("POST", f"/v1/jobs/{job.id}/predict", json={"nodes": [{"values": values}]}),
            lambda: job.predict_one(values),
            self._command("predict", job.id, file),
        )

    def diagnose(self, job: Job) -> Ways:
        # The same request again would only read what is stored.
        sigmas = (1 + number / 1000 for number in range(10**6))
        return Ways(
            lambda: self._call("POST", f"/v1/jobs/{job.id}/diagnostics", json={"sigma": next(sigmas)}),
            lambda: job.diagnose(sigma=next(sigmas)),
            None,
        )

    def _call(self, method: str, path: str, **request: Any) -> httpx.Response:
        return self._http.request(method, path, headers={"Prefer": "wait=600"}, **request).raise_for_status()

    def _command(self, *arguments: object) -> Action:
        command = [*NETLASSO, *map(str, arguments), "--url", str(self._http.base_url)]
        return lambda: subprocess.run(command, check=True, capture_output=True)
