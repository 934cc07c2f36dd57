from typing import BinaryIO

from app.db import transaction
from app.graphs import store
from app.graphs.schemas import Graph, GraphOptions
from netlasso.edge_lists.build import read_edge_list


def create(file: BinaryIO, options: GraphOptions) -> Graph:
    graph, report = read_edge_list(file, options)
    with transaction() as connection:
        return store.insert(connection, options.name, graph, report)
