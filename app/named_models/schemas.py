"""A named model, as the API and the client see it. It needs only pydantic."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
SHOWN_CHANGES = 100

Action = Literal["promote", "rollback"]


def as_id(given: object) -> UUID | None:
    try:
        return UUID(str(given))
    except ValueError:
        return None


def _unlike_an_id(name: str) -> str:
    if as_id(name):
        raise ValueError("this would be taken for a job's id, so choose another name")
    return name


Name = Annotated[str, Field(pattern=NAME_PATTERN, examples=["houses"]), AfterValidator(_unlike_an_id)]


class Promotion(BaseModel):
    model_config = ConfigDict(extra="forbid")

    job: UUID = Field(description="A job that has results.")


class Rollback(BaseModel):
    model_config = ConfigDict(extra="forbid")

    from_: UUID | None = Field(
        None, alias="from", description="The job to leave. With it, a repeated request goes no further back."
    )


class Change(BaseModel):
    version: int = Field(description="Counts the name's changes from 1.", examples=[1])
    action: Action
    job: UUID = Field(description="Where the name pointed from then on.")
    at: datetime
    is_deleted: bool = Field(description="Whether that job has been deleted since.", examples=[False])


class ModelStatus(BaseModel):
    name: str = Field(examples=["houses"])
    job: UUID
    created_at: datetime
    updated_at: datetime
    history: list[Change] = Field(description=f"The last {SHOWN_CHANGES} changes, newest first.")
