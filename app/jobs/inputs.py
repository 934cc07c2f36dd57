"""A job's uploads, as the model takes them. No connection is held while they are unpacked."""

from uuid import UUID

from app.db import autocommit
from app.jobs.schemas import FullSpec
from app.uploads import datasets, graphs
from netlasso.errors import blaming
from netlasso.fitting.plan import as_one, columns_to_read
from netlasso.graphs import kinds
from netlasso.graphs.base import GraphKind
from netlasso.graphs.edge_list import EdgeList
from netlasso.tables.table import Table, respelled


def load_graph(spec: FullSpec, *, with_edges: bool = True) -> GraphKind:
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


def load_table(spec: FullSpec, graph: GraphKind) -> Table:
    tables: list[Table] = []
    names = []
    for number, dataset_id in enumerate(spec.dataset_ids, 1):
        with blaming("dataset"), autocommit() as connection:
            dataset = datasets.get(connection, dataset_id)
            own = [column.name for column in dataset.columns]
            if not tables:
                wanted = columns_to_read(spec, graph, own)
            spelled = filter(None, (respelled(name, own) for name in wanted)) if tables else wanted
            unpack = datasets.fetch(connection, dataset, [*spelled, *dataset.report.read.geometry_columns])
        tables.append(unpack())
        names.append(f"dataset {number} ({dataset.name or dataset.id})")
    return as_one(tables, names, spec, graph)
