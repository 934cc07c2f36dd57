"""What the client raises."""

from typing import Any

from app.jobs.status import JobStatus
from netlasso.errors import NetlassoError


class UnreachableError(NetlassoError):
    """No answer came."""


class ServerError(NetlassoError):
    """The server refused. The message is its own, and `problem` has the `field`, `column` or `line`."""

    def __init__(self, status: int, problem: dict[str, Any], retry_after: float | None = None) -> None:
        super().__init__(status, problem, retry_after)
        self.status, self.problem, self.retry_after = status, problem, retry_after

    def __str__(self) -> str:
        return str(self.problem["detail"])


class JobError(NetlassoError):
    """A job, or its diagnostics, failed or was cancelled."""

    def __init__(self, message: str, job: JobStatus) -> None:
        super().__init__(message, job)
        self.job = job

    def __str__(self) -> str:
        return str(self.args[0])
