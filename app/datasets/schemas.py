from pydantic import BaseModel, Field

from app.uploads.schemas import Upload
from netlasso.tables.schemas import ColumnSummary, Reading


class DatasetReport(BaseModel):
    read: Reading
    warnings: list[str] = Field(description="Cells that a job would refuse, by column.", examples=[[]])


class Dataset(Upload):
    n_rows: int = Field(examples=[3])
    columns: list[ColumnSummary]
    report: DatasetReport
