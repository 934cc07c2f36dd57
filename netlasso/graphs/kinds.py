"""The kinds of graph that are built from a table. A new one is a file, and a member of `Recipe`."""

from typing import get_args

from netlasso.graphs import coordinates, plane, space

Recipe = coordinates.Coordinates | plane.Plane | space.Space

_KINDS = get_args(Recipe)
_COMMON_KEYS = set.intersection(*(set(kind.model_fields) for kind in _KINDS))
RECIPE_FORMS = " or ".join(
    "{" + ", ".join(f'"{key}": ...' for key, field in kind.model_fields.items() if field.is_required()) + "}"
    for kind in _KINDS
)


def as_recipe(graph: object) -> object:
    """An object's keys choose its kind, so that errors speak of that kind alone. None if they choose none."""
    if not isinstance(graph, dict):
        return graph
    keys = graph.keys() - _COMMON_KEYS
    kind = max(_KINDS, key=lambda kind: len(keys & kind.model_fields.keys()))
    return kind.model_validate(graph) if keys & kind.model_fields.keys() else None
