from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

DecimalMark = Literal[".", ","]
DecimalSource = Literal["given", "shown", "assumed"]
DateOrder = Literal["day_first", "month_first"]
FileFormat = Literal[
    "csv",
    "json",
    "json_lines",
    "geojson",
    "parquet",
    "geopackage",
    "shapefile",
    "excel",
    "matrix_market",
    "graphml",
    "networkx",
    "sif",
    "gal",
    "gwt",
]
StoredType = Literal["integer", "unsigned", "float", "boolean"]
ColumnType = Literal["number", "boolean", "date", "text", "geometry", "empty"]

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "whitespace": " "}


def _check_declaration(text: str) -> str:
    if not text.rpartition("=")[0]:
        raise ValueError("Write it as column=value, such as price=0")
    return text


class ReadOptions(BaseModel):
    """What a caller can settle where a file leaves it open."""

    model_config = ConfigDict(extra="forbid")

    header: bool | None = Field(None, description="Whether the first row names the columns.")
    encoding: str | None = Field(None, description="Of the text, such as `windows-1250`.", max_length=40)
    delimiter: Literal["comma", "semicolon", "tab", "pipe", "whitespace"] | None = Field(
        None, description="What separates the cells."
    )
    decimal: DecimalMark | None = Field(None, description="The decimal mark of numbers such as `1,234`.")
    date_order: DateOrder | None = Field(None, description="How to read dates such as `01/02/2024`.")
    sheet: str | None = Field(
        None, description="The name of the sheet to read from a workbook, or of a GeoPackage's layer."
    )
    missing: list[Annotated[str, AfterValidator(_check_declaration)]] = Field(
        [], max_length=100, description="Cells to read as empty, each as `column=value`, such as `price=0`."
    )


class Reading(BaseModel):
    """How a file was read."""

    format: FileFormat
    compression: Literal["gzip"] | None = None
    sheet: str | None = None
    encoding: str = Field("utf-8", examples=["utf-8"])
    delimiter: str | None = Field(None, examples=["comma"])
    decimal: DecimalMark | None = Field(".", description="Null if the file does not show which it uses.")
    decimal_source: DecimalSource = Field(
        "assumed", description="Whether the caller gave `decimal`, the numbers showed it, or neither."
    )
    date_order: DateOrder | None = Field(None, description="As the upload gave it.")
    header: bool = True
    is_matrix: bool = Field(False, description="Whether the table was an adjacency matrix.")
    skipped_lines: int = Field(0, description="Titles, notes, units, comments and repeated headers.")
    skipped_columns: list[str] = Field([], description="Those that hold lists, objects or binary data.")
    stored_types: dict[str, StoredType] = Field({}, description="Of a Parquet file's columns, if not text.")
    categorical_columns: list[str] = Field([], description="Those that a Parquet file stores as categories.")
    geometry_columns: dict[str, str | None] = Field(
        {}, description="Those of polygons, each with its coordinate system, if the file names one."
    )
    literal_text: bool = Field(False, description="Whether `NA` and the like are categories, not gaps.")

    @property
    def place(self) -> str:
        """What the numbers in a table's `lines` count."""
        return (
            "Row"
            if self.format in ("json", "geojson", "parquet", "geopackage", "shapefile", "excel")
            else "Line"
        )


class ColumnSummary(BaseModel):
    name: str = Field(examples=["price"])
    type: ColumnType
    missing: int = Field(examples=[1])
    distinct: int = Field(examples=[2])
    zeros: int | None = Field(None, examples=[0])
    negatives: int | None = Field(None, examples=[0])
    min: float | None = Field(None, examples=[210000])
    max: float | None = Field(None, examples=[340000])
    min_line: int | None = Field(None, description="The first line that has `min`.", examples=[2])
    max_line: int | None = Field(None, description="The first line that has `max`.", examples=[4])
    invalid: int = Field(0, description="Cells of a `number` or `date` column that are not one.")
    invalid_line: int | None = Field(None, description="The line of the first of them.")
    invalid_values: list[str] = Field([], description="The first five spellings among them, if short.")
