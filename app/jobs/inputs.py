"""A job's uploads, as the model takes them. No connection is held while they are unpacked."""

from uuid import UUID

from app.db import autocommit
from app.jobs.schemas import JobSpec
from app.uploads import datasets, graphs
from netlasso.errors import blaming
from netlasso.fitting.plan import columns_to_read
from netlasso.graphs import kinds
from netlasso.graphs.base import GraphKind
from netlasso.graphs.edge_list import EdgeList
from netlasso.tables.table import Table


def load_graph(spec: JobSpec, *, with_edges: bool = True) -> GraphKind:
    def load(graph_id: UUID | None) -> EdgeList:
        if graph_id is None:
            return EdgeList()
        with blaming("graph"), autocommit() as connection:
            unpack = graphs.fetch(connection, graph_id, with_edges=with_edges)
        return unpack()

    return (
        load(spec.graph)
        if isinstance(spec.graph, UUID)
        else kinds.with_edges(spec.graph, lambda part: load(part.id))
    )


def load_table(spec: JobSpec, graph: GraphKind) -> Table:
    with blaming("dataset"), autocommit() as connection:
        dataset = datasets.get(connection, spec.dataset)
        names = [column.name for column in dataset.columns]
        unpack = datasets.fetch(
            connection, dataset, [*columns_to_read(spec, graph, names), *dataset.report.read.geometry_columns]
        )
    return unpack()
