from typing import BinaryIO
from uuid import UUID

import sqlalchemy as sa

from app.db import transaction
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


def load(connection: sa.Connection, graph_id: UUID, *, with_edges: bool = True) -> EdgeList:
    parts = uploads.read(connection, graph_id, ["nodes", "edges"] if with_edges else ["nodes"])
    return EdgeList(parts["nodes"]["node"], Edges.from_frame(parts["edges"]) if with_edges else Edges.none())
