"""All the graphs that a spec can describe. A new kind is a file, and a member of `recipes.Simple`."""

from collections.abc import Callable, Iterator
from typing import get_args

from netlasso.graphs import recipes
from netlasso.graphs.base import GraphKind
from netlasso.graphs.coordinates import Coordinates
from netlasso.graphs.edge_list import EdgeList
from netlasso.graphs.layers import Layers
from netlasso.graphs.plane import Plane
from netlasso.graphs.polygons import Polygons
from netlasso.graphs.space import Space
from netlasso.graphs.time import Time
from netlasso.graphs.uploaded import Uploaded

_Built = Coordinates | Plane | Space | Polygons | Time
Described = _Built | Layers
RECIPE_FORMS = f"{recipes.forms_of(get_args(_Built))}, or a list of layers"


def as_recipe(graph: object) -> object:
    """An object or a list as its kind. None if an object's keys choose none."""
    if isinstance(graph, list):
        return Layers.model_validate(graph)
    if isinstance(graph, dict) and graph.get("weight") is not None:
        raise ValueError("`weight` weighs a layer. Put the graph in a list with others, or leave that out")
    return recipes.chosen(get_args(_Built), graph) if isinstance(graph, dict) else graph


def uploaded_parts(graph: GraphKind) -> Iterator[Uploaded]:
    return (part for part in graph.parts() if isinstance(part, Uploaded))


def with_edges(graph: GraphKind, edges_of: Callable[[Uploaded], EdgeList]) -> GraphKind:
    """`edges_of` is called for each uploaded part in turn."""
    parts = [
        part.with_edges(edges_of(part)) if isinstance(part, Uploaded) else part for part in graph.parts()
    ]
    if isinstance(graph, Time) and parts:
        return graph.model_copy(update={"across": parts[0]})
    return Layers.model_validate(parts) if parts else graph
