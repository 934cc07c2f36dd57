"""Makes models of the results that revision 0002 stored.

Those lack their rows, which came from the upload whenever they were needed, and are now read a last time.
Unlike a revision, this file follows the model's code. Its SQL is its own, since the stores move on.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from app.db import binary_cursor, chunks
from netlasso.contents.contents import EDGES, parts_of, parts_of_step
from netlasso.contents.local_models import NO_CLUSTER, LocalModels, rows_of
from netlasso.contents.manifest import Manifest
from netlasso.contents.parts import Part, held
from netlasso.design.columns import Column, read_columns
from netlasso.design.design import Design, build_design
from netlasso.design.encoding import Encoding
from netlasso.fitting.fit import stored_types
from netlasso.graphs import places
from netlasso.graphs.base import Built, Edges, GraphKind
from netlasso.graphs.edge_list import EdgeList
from netlasso.graphs.kinds import as_recipe
from netlasso.guards.guards import learn_guards
from netlasso.spec import ResolvedSpec, target_columns
from netlasso.tables.schemas import Reading
from netlasso.tables.table import Table

# In place of a step's number, these marked the chunks of a built graph and of its index.
_GRAPH, _LOCATOR = -1, -2

_JOB = """
SELECT result_id, graph_id, dataset_id, resolved, encoding, result, columns, report
FROM jobs JOIN datasets ON datasets.id = dataset_id WHERE jobs.id = :id
"""
_PATH = "SELECT * FROM result_steps WHERE result_id = :id ORDER BY step"
# The other steps and a built graph's edges were in their present form already.
_COPY_CHUNKS = f"""
INSERT INTO result_parts (result_id, part, position, content)
SELECT result_id, CASE WHEN step < 0 THEN part ELSE 'steps/' || step || '/' || part END, position, content
FROM result_chunks WHERE result_id = :id AND (step >= 0 OR (step = {_GRAPH} AND part = '{EDGES}'))
"""
_FINISH = """
UPDATE results SET manifest = :manifest, bytes = bytes
    + (SELECT sum(length(content)) FROM result_parts WHERE result_id = :id)
    - (SELECT coalesce(sum(length(content)), 0) FROM result_chunks WHERE result_id = :id)
    - (SELECT coalesce(sum(length(arrow)), 0) FROM result_blocks WHERE result_id = :id)
WHERE id = :id
"""


def convert_all(connection: sa.Connection) -> None:
    for job_id in connection.scalars(sa.text("SELECT id FROM jobs WHERE result_id IS NOT NULL")).all():
        try:
            _convert(connection, connection.execute(sa.text(_JOB), {"id": job_id}).one())
        except Exception as error:
            error.add_note(f"While converting job {job_id}. The database is unchanged.")
            raise


def _convert(connection: sa.Connection, job: sa.Row[Any]) -> None:
    own = {name: value for name, value in job.resolved.items() if name in ResolvedSpec.model_fields}
    spec, encoding = ResolvedSpec.model_validate(own), Encoding.model_validate(job.encoding)
    graph, key = _graph(connection, job), {"id": job.result_id}
    used = [
        *filter(None, [spec.node]),
        *target_columns(spec.target),
        *(each.name for each in encoding.columns),
    ]
    table = _table(connection, job, [*used, *graph.place_columns])
    design = _design(table, graph, spec, encoding)
    guards, of_nodes = learn_guards(
        spec,
        design,
        _edges(connection, job).among(design.in_graph),
        graph,
        is_tuned=job.result["validation"] is not None,
    )
    built = Built(Edges.none(), None, _index(connection, job))
    parts = parts_of(design, places.of_nodes(table, graph, design), built, of_nodes)
    del parts[EDGES]
    frames = _default_step(connection, job.result_id, spec, design).to_frames()
    parts |= parts_of_step(job.result["step"], {name: held(frame) for name, frame in frames.items()})
    _write(connection, job.result_id, parts, len(design.nodes))
    connection.execute(sa.text(_COPY_CHUNKS), key)
    manifest = {
        "spec": spec,
        "graph": None if job.graph_id else graph,
        "encoding": design.encoding,
        "guards": guards,
        "result": job.result,
        "path": [dict(step) for step in connection.execute(sa.text(_PATH), key).mappings()],
        "stored_types": stored_types(table, spec),
    }
    connection.execute(sa.text(_FINISH), key | {"manifest": Manifest.model_validate(manifest).to_json()})


def _graph(connection: sa.Connection, job: sa.Row[Any]) -> GraphKind:
    if isinstance(recipe := as_recipe(job.resolved["graph"]), GraphKind):
        return recipe
    return EdgeList(
        _read(connection, "graph_chunks", "upload_id = %s AND part = 'nodes'", job.graph_id)["nodes"]["node"]
    )


def _edges(connection: sa.Connection, job: sa.Row[Any]) -> Edges:
    if job.graph_id:
        parts = _read(connection, "graph_chunks", "upload_id = %s AND part = %s", job.graph_id, EDGES)
    else:
        parts = _read(
            connection,
            "result_chunks",
            "result_id = %s AND step = %s AND part = %s",
            job.result_id,
            _GRAPH,
            EDGES,
        )
    return Edges.from_frame(parts[EDGES])


def _table(connection: sa.Connection, job: sa.Row[Any], names: list[str]) -> Table:
    part_of = {
        column["name"]: str(place) for place, column in enumerate(job.columns) if column["name"] in names
    }
    wanted = ["lines", *part_of.values()]
    parts = _read(connection, "dataset_chunks", "upload_id = %s AND part = ANY(%s)", job.dataset_id, wanted)
    cells = pl.DataFrame({name: parts[part]["cell"] for name, part in part_of.items()})
    return Table(cells, parts["lines"].to_series(), Reading.model_validate(job.report["read"]))


def _design(table: Table, graph: GraphKind, spec: ResolvedSpec, encoding: Encoding) -> Design:
    """The columns stay as they were fitted, and those of numbers learn how theirs were written."""
    columns = [
        Column.of_numbers(table, each.name) if each.kind == "number" else each for each in encoding.columns
    ]
    place_columns = graph.learn_columns(table)
    labels_alone = ResolvedSpec.of(spec, {"features": [], "shared": [], "categorical": []})
    return replace(
        build_design(table, graph.node_ids, labels_alone, spec.id_match, place_columns),
        values=read_columns(table, columns),
        encoding=encoding.changed(columns=columns, place_columns=place_columns),
    )


def _index(connection: sa.Connection, job: sa.Row[Any]) -> dict[str, Any]:
    frames = _read(connection, "result_chunks", "result_id = %s AND step = %s", job.result_id, _LOCATOR)
    axes = {column.name: column.to_numpy() for column in frames.pop("axes", ())}
    return axes | {name.removeprefix("index."): frame["value"].to_numpy() for name, frame in frames.items()}


def _default_step(
    connection: sa.Connection, result_id: int, spec: ResolvedSpec, design: Design
) -> LocalModels:
    blocks = (
        "SELECT arrow FROM result_blocks WHERE result_id = %s AND list = 'result_nodes' ORDER BY last_key"
    )
    clusters = "SELECT parameters FROM result_clusters WHERE result_id = %s ORDER BY cluster"
    with binary_cursor(connection) as cursor:
        nodes = pl.concat(pl.read_ipc_stream(arrow) for (arrow,) in cursor.execute(blocks, [result_id]))
        parameters = np.array([row for (row,) in cursor.execute(clusters, [result_id])], np.float64)
    if not nodes["node"].equals(design.nodes):
        raise ValueError("The stored nodes are not those of the uploads.")
    if spec.fuses:
        cluster = nodes["cluster"].fill_null(NO_CLUSTER).to_numpy()
    else:
        parameters = nodes["parameters"].to_numpy()
        reachable = ~np.isnan(parameters[:, 0])
        cluster, parameters = np.where(reachable, reachable.cumsum() - 1, NO_CLUSTER), parameters[reachable]
    value, ranges = rows_of(parameters[:, 0], cluster), {}
    for name in {"low", "high"}.intersection(nodes.columns):
        # They were stored in the user's units, with what the node's row adds.
        end, middle = (
            design.encoding.encode_targets(nodes[each].to_numpy().ravel()) for each in (name, _middle(nodes))
        )
        ranges[name] = np.where(
            end == middle, value, value + (end - middle) if design.encoding.columns else end
        )
    return LocalModels(cluster.astype(np.int32), parameters, ranges)


def _middle(nodes: pl.DataFrame) -> str:
    return "prediction" if "prediction" in nodes else "predictions"


def _read(connection: sa.Connection, table: str, where: str, *values: object) -> dict[str, pl.DataFrame]:
    with binary_cursor(connection) as cursor:
        return chunks.join(
            cursor.execute(f"SELECT part, content FROM {table} WHERE {where} ORDER BY position", values)
        )


def _write(connection: sa.Connection, result_id: int, parts: Mapping[str, Part], n_nodes: int) -> None:
    table = sa.Table("result_parts", sa.MetaData(), autoload_with=connection)
    chunks.write(connection, table, result_id, ((name, part()) for name, part in parts.items()), n_nodes)
