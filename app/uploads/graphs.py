from collections.abc import Callable, Mapping
from typing import BinaryIO
from uuid import UUID

import polars as pl
import sqlalchemy as sa

from app.db import chunks, transaction
from app.uploads.schemas import Graph, GraphOptions
from app.uploads.store import UploadStore
from netlasso.edge_lists.build import read_edge_list
from netlasso.graphs.base import Edges
from netlasso.graphs.edge_list import EdgeList

uploads = UploadStore(
    "graph",
    Graph,
    sa.Column("n_nodes", sa.Integer, nullable=False),
    sa.Column("n_edges", sa.BigInteger, nullable=False),
)
get = uploads.get


def create(file: BinaryIO, options: GraphOptions) -> Graph:
    graph, report = read_edge_list(file, options)
    with transaction() as connection:
        return uploads.insert(
            connection,
            {"nodes": graph.nodes.to_frame("node"), "edges": graph.edges.to_frame()},
            name=options.name,
            n_nodes=len(graph.nodes),
            n_edges=len(graph.edges.weight),
            report=report.model_dump(),
        )


def fetch(connection: sa.Connection, graph_id: UUID, *, with_edges: bool = True) -> Callable[[], EdgeList]:
    """Returns what unpacks it, which needs no connection."""
    fetched = uploads.fetch(connection, graph_id, ["nodes", "edges"] if with_edges else ["nodes"])
    return lambda: _graph_of(chunks.join(fetched))


def _graph_of(parts: Mapping[str, pl.DataFrame]) -> EdgeList:
    edges = Edges.from_frame(parts["edges"]) if "edges" in parts else Edges.none()
    return EdgeList(parts["nodes"]["node"], edges)
