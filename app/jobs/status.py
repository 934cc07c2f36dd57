"""How a job stands. The client shares this, so it needs only pydantic."""

from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field

from app.work.states import State
from netlasso.report import Notice, Progress, Result


class JobStatus(BaseModel):
    id: UUID
    state: State
    spec: dict[str, Any] = Field(description="The spec as it was sent.")
    resolved: dict[str, Any] = Field(
        description="The spec with every default and, at the end, every tuned value. It gives the same fit."
    )
    progress: Progress
    result: Result | None = Field(description="Set once the job is `succeeded` or `unconverged`.")
    error: Notice | None = Field(description="Why the job `failed`.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
