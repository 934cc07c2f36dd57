"""A client that behaves as the manual asks: it repeats a call after a 503 or a broken connection."""

import hashlib
import threading
import time
from typing import Any
from uuid import uuid4

import httpx

from app.work.states import ACTIVE

Json = dict[str, Any]

# Nothing in a run takes this long, unless it is lost.
PATIENCE_SECONDS = 180.0

_RETRY_SECONDS = 0.3
_TABLES = ("nodes", "rows", "clusters", "path")


class BrokenPromiseError(Exception):
    """The service did something that it promises not to."""


class Client:
    def __init__(self, url: str) -> None:
        unlimited = httpx.Limits(max_connections=None)
        self._http = httpx.Client(base_url=url, timeout=PATIENCE_SECONDS, limits=unlimited, trust_env=False)
        self._closed = threading.Event()
        self._accepted: list[str] = []

    @property
    def n_submitted(self) -> int:
        return len(self._accepted)

    def close(self) -> None:
        """Have every call give up, on whichever thread."""
        self._closed.set()

    def answer(self, method: str, path: str, **options: Any) -> httpx.Response | None:
        """A success, a 503 that says when to come back, or None if the connection broke."""
        try:
            answer = self._http.request(method, path, **options)
        except httpx.TransportError:
            return None
        if answer.is_success or (answer.status_code == 503 and "Retry-After" in answer.headers):
            return answer
        raise BrokenPromiseError(f"{method} {path} answered {answer.status_code}: {answer.text}")

    def call(self, method: str, path: str, **options: Any) -> httpx.Response:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not self._closed.is_set():
            answer = self.answer(method, path, **options)
            if answer is not None and answer.is_success:
                return answer
            time.sleep(_RETRY_SECONDS)
        raise BrokenPromiseError(f"{method} {path} never succeeded.")

    def submit(self, spec: Json) -> str:
        answer = self.call("POST", "/v1/jobs", json=spec, headers={"Idempotency-Key": str(uuid4())})
        job_id: str = answer.json()["id"]
        self._accepted.append(job_id)
        return job_id

    def job(self, job_id: str, wait: int = 0) -> Json:
        return dict(self.call("GET", f"/v1/jobs/{job_id}", headers={"Prefer": f"wait={wait}"}).json())

    def ended(self, job_id: str) -> Json:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (job := self.job(job_id, wait=5))["state"] in ACTIVE:
            if time.monotonic() > deadline:
                raise BrokenPromiseError(f"Job {job_id} is still {job['state']}: {job['progress']}")
        return job

    def outcome(self, spec: Json) -> Json:
        """Run a job, and return all of it that faults must not change."""
        job = self.ended(self.submit(spec))
        if job["state"] != "succeeded":
            raise BrokenPromiseError(f"Job {job['id']}, {spec['name']}, ended {job['state']}: {job['error']}")
        found: Json = job["result"] | {"resolved": job["resolved"]}
        del found["timings"]
        for table in _TABLES:
            download = self.call("GET", f"/v1/jobs/{job['id']}/{table}", params={"format": "csv"})
            found[table] = hashlib.sha256(download.content).hexdigest()
        return found
