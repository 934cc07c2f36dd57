from pydantic import Field

from app.uploads.schemas import Upload, UploadOptions
from netlasso.edge_lists.schemas import EdgeOptions, GraphReport


class GraphOptions(EdgeOptions, UploadOptions):
    pass


class Graph(Upload):
    n_nodes: int = Field(examples=[3])
    n_edges: int = Field(examples=[2])
    report: GraphReport
