from uuid import UUID

import polars as pl
import sqlalchemy as sa

from app.graphs.schemas import Graph
from app.uploads.store import UploadStore
from netlasso.edge_lists.schemas import GraphReport
from netlasso.graphs.base import Edges
from netlasso.graphs.edge_list import EdgeList

uploads = UploadStore(
    "graph",
    Graph,
    sa.Column("n_nodes", sa.Integer, nullable=False),
    sa.Column("n_edges", sa.BigInteger, nullable=False),
)
graphs = uploads.table
get = uploads.get


def insert(connection: sa.Connection, name: str | None, graph: EdgeList, report: GraphReport) -> Graph:
    return uploads.insert(
        connection,
        {"nodes": graph.nodes.to_frame("node"), "edges": graph.edges.to_frame()},
        name=name,
        n_nodes=len(graph.nodes),
        n_edges=len(graph.edges.weight),
        report=report.model_dump(),
    )


def load(connection: sa.Connection, graph_id: UUID) -> EdgeList:
    parts = uploads.read(connection, graph_id, ["nodes", "edges"])
    return EdgeList(parts["nodes"]["node"], Edges.from_frame(parts["edges"]))


def load_nodes(connection: sa.Connection, graph_id: UUID) -> pl.Series:
    return uploads.read(connection, graph_id, ["nodes"])["nodes"]["node"]
