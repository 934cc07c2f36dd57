"""A table file as queries. A row is of a known node if its id says so, and else goes by its place."""

import re

import numpy as np
import polars as pl

from app.inference.predictor import Predictor
from app.inference.queries import Links, Queries
from app.places import points
from app.results.fits import Fit
from netlasso.design import node_ids
from netlasso.design.columns import read_columns
from netlasso.design.design import read_ids
from netlasso.design.node_ids import UNKNOWN
from netlasso.errors import quoted
from netlasso.tables.table import Table

HEAD_BYTES = 65_536
_OBJECT = re.compile(rb"\s*\{(?![\w-]+\})")
_BATCH = re.compile(rb'\s*\{\s*"nodes"\s*:\s*\[')
# Rows under their key, GeoJSON, and the first of JSON Lines: an object that holds no list or object.
_JSON_TABLE = re.compile(
    rb'(?s)\s*\{(?:\s*"rows"\s*:|(?:"(?:[^"\\]|\\.)*+"|[^"\[{}])++\}'
    rb'|(?!.*"values"\s*:\s*\{).*"type"\s*:\s*"Feature(?:Collection)?")'
)


def recognizes(body: bytes) -> bool:
    """Whether a body is a file. Any other JSON object is meant as a batch of `nodes`, and refused as one."""
    if _BATCH.match(body):
        return False
    return not _OBJECT.match(body) or _JSON_TABLE.match(body, endpos=HEAD_BYTES) is not None


def columns_of(fit: Fit) -> list[str]:
    """Those that `parse` reads."""
    spec = fit.spec
    node = [] if spec.node is None else [spec.node]
    place = [] if spec.recipe is None else spec.recipe.columns
    return [*node, *place, *(column.name for column in fit.encoding.columns)]


def parse(table: Table, predictor: Predictor) -> Queries:
    spec, table = predictor.fit.spec, table.spelled_as(columns_of(predictor.fit))
    if spec.node is None or (spec.recipe is not None and spec.node not in table.columns):
        names = pl.repeat(None, table.n_rows, dtype=pl.String, eager=True)
        positions = np.full(table.n_rows, UNKNOWN)
    else:
        names = read_ids(table, spec.node) if spec.recipe is None else table.text(spec.node)
        positions = node_ids.match(names, predictor.model.nodes, spec.id_match)
    is_known = positions != UNKNOWN
    if is_known.all():
        places = np.full((table.n_rows, 2), np.nan)
    elif spec.recipe is not None:
        places = points.of_rows(table, spec.recipe)
    else:
        row = int(is_known.argmin())
        reason = (
            f"The job has no node {quoted([names[row]])}. Send new nodes as JSON, with their `neighbors`."
        )
        raise table.refusal(names.name, row, reason)
    links = Links.of_grid(positions[:, None], np.ones(table.n_rows)).only(is_known)
    values = read_columns(table, predictor.fit.encoding.columns)
    return Queries(names, values, links, is_known, ~is_known, places, "weber")
