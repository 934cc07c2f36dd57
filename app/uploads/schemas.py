from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from netlasso.edge_lists.schemas import EdgeOptions, GraphReport
from netlasso.tables.schemas import ColumnSummary, Reading, ReadOptions


class UploadOptions(ReadOptions):
    name: str | None = Field(
        None, max_length=200, pattern=r"^[^\x00]*$", description="A label of your own.", examples=["houses"]
    )


class Upload(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    name: str | None = Field(examples=["houses"])
    created_at: datetime


class GraphOptions(EdgeOptions, UploadOptions):
    pass


class Graph(Upload):
    n_nodes: int = Field(examples=[3])
    n_edges: int = Field(examples=[2])
    report: GraphReport


class DatasetReport(BaseModel):
    read: Reading
    options: dict[str, bool | str | list[str]] = Field({}, description="Those of reading that were given.")
    warnings: list[str] = Field(
        description="What was skipped or renamed, and cells that a job would refuse.", examples=[[]]
    )


class Dataset(Upload):
    n_rows: int = Field(examples=[3])
    columns: list[ColumnSummary]
    report: DatasetReport
