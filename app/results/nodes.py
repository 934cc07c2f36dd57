"""One node of a result, by its id."""

from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from app.errors import NotFound
from netlasso.contents.contents import Contents
from netlasso.design import node_ids
from netlasso.errors import quoted
from netlasso.results import lists


def position_of(job_id: UUID, model: Contents, node: str) -> int:
    [position] = node_ids.locate(pl.Series([node]), model.nodes())
    if position == node_ids.UNKNOWN:
        raise NotFound(f"Job {job_id} has no node {quoted([node])}. Spell its id as the graph does.")
    return int(position)


def node_item(model: Contents, step: int | None, position: int) -> dict[str, Any]:
    return lists.nodes(model, step, np.array([position])).items(slice(0, 1)).row(0, named=True)
