from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from netlasso.tables.schemas import ReadOptions


class UploadOptions(ReadOptions):
    name: str | None = Field(
        None, max_length=200, pattern=r"^[^\x00]*$", description="A label of your own.", examples=["houses"]
    )


class Upload(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    name: str | None = Field(examples=["houses"])
    created_at: datetime
