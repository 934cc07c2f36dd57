"""Graphs of other libraries as edge lists. The client uses this too, so it imports none of them."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from netlasso.errors import Invalid

if TYPE_CHECKING:
    import polars as pl


def as_source(graph: Any) -> Any:
    """What the readers of files take: another library's graph as a frame, and anything else as it is."""
    return _edge_frame(graph, by_row=False) if is_graph_object(graph) else graph


def aligned(
    graph: Any, spec: Mapping[str, Any], n_rows: int, columns: Collection[str]
) -> tuple[Any, dict[str, Any]]:
    """The graph and the spec, set so that row `i` is node `i` where the graph is meant that way."""
    is_open = spec.get("node") is None and spec.get("id_match") in (None, "row")
    if is_graph_object(graph) and is_open and _follows_rows(graph, n_rows, columns):
        return _edge_frame(graph, by_row=True), {**spec, "id_match": "row"}
    return graph, {**spec}


def is_described(graph: object) -> bool:
    """By columns to build it from, or by a list of layers."""
    return isinstance(graph, Mapping | list | tuple) and not is_graph_object(graph)


def with_ids(graph: Any, id_of: Callable[[Any], object]) -> Any:
    """A described graph as the API takes it. A part's edges, alone or under the key `edges`, become an id."""

    def part(given: Any) -> Any:
        if not is_described(given):
            return {"id": id_of(given)}
        if isinstance(given, Mapping) and "edges" in given:
            return {key: value for key, value in given.items() if key != "edges"} | part(given["edges"])
        return given

    if not isinstance(graph, Mapping):
        return list(map(part, graph))
    return {**graph, "across": part(graph["across"])} if graph.get("across") is not None else graph


def is_graph_object(graph: object) -> bool:
    return _is_networkx(graph) or _is_weights(graph) or hasattr(type(graph), "tocoo")


def _follows_rows(graph: Any, n_rows: int, columns: Collection[str]) -> bool:
    names = {column.lower() for column in columns}
    if _is_networkx(graph):
        return names.isdisjoint({"node", "id"}) and set(graph) == set(range(n_rows))
    return "node" not in names and _matrix(graph).shape[0] == n_rows


def _edge_frame(graph: Any, *, by_row: bool) -> pl.DataFrame:
    """`source`, `target` and `weight`. A node without an edge gets a loop, which keeps it in the graph."""
    import polars as pl

    if _is_networkx(graph):
        ids, numbers = list(graph), {node: number for number, node in enumerate(graph)}
        rows = [(numbers[u], numbers[v], weight) for u, v, weight in graph.edges(data="weight", default=1)]
        edges = pl.DataFrame(
            rows, {"source": pl.Int64, "target": pl.Int64, "weight": pl.Float64}, orient="row"
        )
    else:
        matrix = _matrix(graph).tocsr().tocoo()
        if matrix.shape[0] != matrix.shape[-1]:
            raise Invalid(
                f"graph: The matrix has the shape {matrix.shape}. Give a square one.", field="graph"
            )
        ids = list(range(matrix.shape[0]) if by_row or not _is_weights(graph) else _ids_of_weights(graph))
        edges = pl.DataFrame(
            {"source": matrix.row, "target": matrix.col, "weight": matrix.data.astype(float)}
        )
    names = pl.Series(map(str, ids), dtype=pl.String)
    if names.is_duplicated().any():
        twice = names.filter(names.is_duplicated())[0]
        raise Invalid(f"graph: Two nodes are spelled {twice!r}. Give each its own id.", field="graph")
    edges = edges.with_columns(source=names.gather(edges["source"]), target=names.gather(edges["target"]))
    alone = names.filter(~names.is_in(pl.concat([edges["source"], edges["target"]]).implode()))
    return pl.concat([edges, alone.to_frame("source").with_columns(target=alone, weight=pl.lit(1.0))])


def _is_networkx(graph: object) -> bool:
    return hasattr(type(graph), "is_multigraph")


def _is_weights(graph: object) -> bool:
    """libpysal's `W` or `Graph`."""
    return hasattr(type(graph), "cardinalities")


def _matrix(graph: Any) -> Any:
    return graph.sparse if _is_weights(graph) else graph


def _ids_of_weights(graph: Any) -> Any:
    return graph.id_order if hasattr(graph, "id_order") else graph.unique_ids
