"""Diagnostics as clients see them."""

from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from app.work.states import State
from netlasso.diagnostics.schemas import EXAMPLE_SPEC, DiagnosticsSpec, Findings
from netlasso.report import Notice, Progress

KIND = "diagnostics"

_EXAMPLE: dict[str, Any] = {
    "id": "5be0c7aa-3f0e-4b8f-9a51-6d2f4c8e1b07",
    "state": "running",
    "spec": EXAMPLE_SPEC | {"step": 0},
    "progress": {"fraction": 0.4, "phase": "solving", "gap": None},
    "result": None,
    "error": None,
    "created_at": "2027-01-02T09:31:00.120Z",
    "started_at": "2027-01-02T09:31:00.135Z",
    "finished_at": None,
}


class ResolvedDiagnosticsSpec(DiagnosticsSpec):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE["spec"]]})

    step: int = Field(description="The step of the job's path that is examined.")


class Diagnostics(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    id: UUID
    state: State = Field(description="`queued`, `running`, then `succeeded` or `failed`.")
    spec: ResolvedDiagnosticsSpec = Field(validation_alias="resolved")
    progress: Progress
    result: Findings | None
    error: Notice | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
