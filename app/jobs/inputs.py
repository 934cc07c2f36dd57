"""A job's uploads, as the model takes them."""

from uuid import UUID

import sqlalchemy as sa

from app.datasets import store as datasets
from app.graphs import store as graphs
from app.jobs.schemas import JobSpec
from netlasso.errors import blaming
from netlasso.fitting.plan import columns_to_read
from netlasso.graphs.base import GraphKind
from netlasso.graphs.edge_list import EdgeList
from netlasso.tables.table import Table


def load_graph(connection: sa.Connection, spec: JobSpec, *, with_edges: bool = True) -> GraphKind:
    if not isinstance(spec.graph, UUID):
        return spec.graph
    with blaming("graph"):
        return (
            graphs.load(connection, spec.graph)
            if with_edges
            else EdgeList(graphs.load_nodes(connection, spec.graph))
        )


def load_table(connection: sa.Connection, spec: JobSpec, graph: GraphKind) -> Table:
    with blaming("dataset"):
        dataset = datasets.get(connection, spec.dataset)
        return datasets.load(
            connection, dataset, columns_to_read(spec, graph, [each.name for each in dataset.columns])
        )
