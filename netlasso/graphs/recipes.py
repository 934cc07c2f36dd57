"""The graphs that have no others within them, and how a spec's keys choose a kind."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, get_args
from uuid import UUID

from pydantic import BeforeValidator

from netlasso.graphs.base import Recipe
from netlasso.graphs.coordinates import Coordinates
from netlasso.graphs.plane import Plane
from netlasso.graphs.polygons import Polygons
from netlasso.graphs.space import Space
from netlasso.graphs.uploaded import Uploaded

Simple = Coordinates | Plane | Space | Polygons | Uploaded


def forms_of(kinds: Sequence[type[Recipe]]) -> str:
    keys = (
        [f'"{key}": ...' for key, field in kind.model_fields.items() if field.is_required()] for kind in kinds
    )
    return " or ".join("{" + ", ".join(each) + "}" for each in keys)


def chosen(kinds: Sequence[type[Recipe]], graph: dict[str, object]) -> Recipe | None:
    """By the object's keys, so that errors speak of that kind alone. None if they choose none."""
    keys = graph.keys() - (Coordinates.model_fields.keys() & Plane.model_fields.keys())
    kind = max(kinds, key=lambda kind: len(keys & kind.model_fields.keys()))
    return kind.model_validate(graph) if keys & kind.model_fields.keys() else None


def as_part(kinds: Sequence[type[Recipe]], graph: object) -> object:
    if isinstance(graph, str | UUID):
        with suppress(ValueError):
            return Uploaded(id=UUID(str(graph)))
    if (
        found := chosen(kinds, graph)
        if isinstance(graph, dict)
        else isinstance(graph, tuple(kinds)) and graph
    ):
        return found
    raise ValueError(f"Give an uploaded graph's id, or {forms_of(kinds)}")


Across = Annotated[Simple, BeforeValidator(partial(as_part, get_args(Simple)))]
