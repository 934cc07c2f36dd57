"""Checks a spec against its uploads, and settles what it leaves open."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

import polars as pl
import sqlalchemy as sa

from app.datasets import store as datasets
from app.datasets.schemas import Dataset
from app.errors import NotFound
from app.graphs import store as graphs
from app.jobs import demands, options, posing, store, targets
from app.jobs.schemas import JobSpec, ResolvedSpec
from app.places import points
from app.places.schemas import Recipe, Space
from app.work.store import Demand
from netlasso.design import node_ids
from netlasso.design.design import Design, build_design
from netlasso.design.encoding import INTERCEPT, target_columns
from netlasso.errors import Invalid, quoted
from netlasso.tables.table import require_column
from solver.arrays import Floats

_NODE_COLUMNS = ("node", "id")


def resolve(connection: sa.Connection, spec: JobSpec) -> tuple[ResolvedSpec, Demand]:
    """Build the job's design just as a worker will, so that bad input is refused now and not later."""
    _refuse_graph_of_labels(spec)
    implied = options.settle(spec)
    with _blaming("dataset"):
        dataset = datasets.get(connection, spec.dataset)
    with _blaming("graph"):
        if isinstance(spec.graph, UUID):
            graphs.get(connection, spec.graph)
        graph_ids = _load_graph_ids(connection, spec)
    with _blaming("warm_start"):
        _check_warm_start(connection, spec)
    _require_columns(spec, dataset)
    node = spec.node if spec.node is not None else _find_node_column(connection, spec, dataset, graph_ids)
    target = spec.target if spec.target is not None else _find_target(spec, dataset, node)
    types = {column.name: column.type for column in dataset.columns}
    if spec.recipe is not None:
        points.check_columns(spec.recipe, types)
    _check_roles(node, target_columns(target), spec.features, spec.shared or [])
    settled = {
        "node": node,
        "target": target,
        "loss": spec.loss or targets.default_loss(target, types),
        "id_match": spec.id_match or "exact",
    }
    resolved = ResolvedSpec.model_validate(spec.model_dump(by_alias=True) | implied | settled)
    targets.check_columns(resolved, types)
    design = _design(connection, resolved, graph_ids, spec.id_match)
    if spec.recipe is not None:
        load_points(connection, resolved, spec.recipe, design)
    targets.check_labels(spec, resolved, design)
    demand = demands.estimate(resolved, design, _count_edges(connection, spec, design))
    demands.refuse_if_too_large(connection, demand)
    posing.check(resolved, design)
    return resolved, demand


def load_design(connection: sa.Connection, spec: ResolvedSpec, graph_ids: pl.Series | None = None) -> Design:
    """`graph_ids` spares reading those of an uploaded graph again."""
    if graph_ids is None:
        graph_ids = _load_graph_ids(connection, spec)
    return _design(connection, spec, graph_ids, spec.id_match)


def load_points(connection: sa.Connection, spec: ResolvedSpec, recipe: Recipe, design: Design) -> Floats:
    return points.of_nodes(datasets.load(connection, spec.dataset, recipe.columns), recipe, design)


def _load_graph_ids(connection: sa.Connection, spec: JobSpec) -> pl.Series | None:
    return graphs.load_nodes(connection, spec.graph) if isinstance(spec.graph, UUID) else None


def _count_edges(connection: sa.Connection, spec: JobSpec, design: Design) -> int:
    """At most, for a graph that is yet to be built."""
    if isinstance(spec.graph, UUID):
        return graphs.uploads.recall(connection, spec.graph).n_edges
    return len(design.nodes) * min(spec.graph.k, len(design.nodes))


def _design(
    connection: sa.Connection,
    spec: ResolvedSpec,
    graph_ids: pl.Series | None,
    id_match: node_ids.IdMatch | None,
) -> Design:
    columns = [*_listed(spec.node), *target_columns(spec.target), *spec.features, *spec.shared_columns]
    return build_design(
        datasets.load(connection, spec.dataset, columns),
        graph_ids,
        node=spec.node,
        id_match=id_match,
        target=spec.target,
        label_kind=spec.label_kind,
        transform=spec.transform,
        features=spec.features,
        shared=spec.shared_columns,
        categorical=spec.categorical,
        standardize=spec.standardize,
        slope_scale=1.0 if spec.slope_scale is None else spec.slope_scale,
    )


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except (Invalid, NotFound) as error:
        raise Invalid(f"{field}: {error.detail}", field=field, **error.members) from None


def _listed(column: str | None) -> list[str]:
    return [] if column is None else [column]


def _named_columns(spec: JobSpec) -> dict[str, list[str]]:
    return {
        "graph": [] if spec.recipe is None else spec.recipe.columns,
        "node": _listed(spec.node),
        "target": [] if spec.target is None else target_columns(spec.target),
        "features": spec.features,
        "shared": spec.shared or [],
    }


def _require_columns(spec: JobSpec, dataset: Dataset) -> None:
    names = [column.name for column in dataset.columns]
    for field, columns in _named_columns(spec).items():
        with _blaming(field):
            for column in columns:
                require_column(column, names)


def _unnamed_columns(spec: JobSpec, dataset: Dataset) -> list[str]:
    named = {column for columns in _named_columns(spec).values() for column in columns}
    return [column.name for column in dataset.columns if column.name not in named]


def _find_node_column(
    connection: sa.Connection, spec: JobSpec, dataset: Dataset, graph_ids: pl.Series | None
) -> str | None:
    if graph_ids is None and "node" in spec.model_fields_set:
        return None
    free = _unnamed_columns(spec, dataset)
    for usual in _NODE_COLUMNS:
        if spelled := [name for name in free if name.lower() == usual]:
            return usual if usual in spelled else spelled[0]
    if graph_ids is None:
        return None
    table = datasets.load(connection, spec.dataset, free)
    ids = {name: table.text(name).drop_nulls().unique() for name in free}
    shares = {name: node_ids.share_matching_loosely(ids[name], graph_ids) for name in free if len(ids[name])}
    found = [name for name, share in shares.items() if share == 1]
    # An edge list lacks the nodes that have no edge, while a few small numbers are all ids by chance.
    most = max((len(ids[name]) for name in found), default=0)
    found += [name for name, share in shares.items() if 1 / 2 < share < 1 and len(ids[name]) > most]
    if len(found) == 1:
        return found[0]
    finding = f"each of {quoted(found)} holds" if found else "none holds mostly"
    raise Invalid(
        f"Name the column of node ids in `node`: none is called 'node' or 'id', and {finding} "
        f"the graph's ids, such as {quoted(graph_ids.head(node_ids.EXAMPLES))}.",
        field="node",
    )


def _find_target(spec: JobSpec, dataset: Dataset, node: str | None) -> str | list[str]:
    if isinstance(spec.graph, Space):
        return spec.graph.columns
    others = [name for name in _unnamed_columns(spec, dataset) if name != node]
    if len(others) == 1:
        return others[0]
    finding = f"it could be any of {quoted(others)}" if others else "no column is left for it"
    raise Invalid(f"Name the column of labels in `target`: {finding}.", field="target")


def _check_warm_start(connection: sa.Connection, spec: JobSpec) -> None:
    if spec.warm_start is None:
        return
    earlier = JobSpec.model_validate(store.get(connection, spec.warm_start)["resolved"])
    if earlier.graph != spec.graph:
        raise Invalid(f"Job {spec.warm_start} has another graph. Name a job on this one, or leave it out.")


def _refuse_graph_of_labels(spec: JobSpec) -> None:
    """Held-out labels would choose their own neighbors, and flatter every lambda."""
    if spec.recipe is None or not spec.chooses_lambda:
        return
    default = spec.graph.columns if isinstance(spec.graph, Space) else []
    labels = default if spec.target is None else target_columns(spec.target)
    if both := [column for column in labels if column in spec.recipe.columns]:
        raise Invalid(
            f'lambda: "auto" holds labels out, but the graph is built from the target, {quoted(both)}. '
            'To cluster, give `n_clusters` or "lambda": "path". To predict, name another column in `target`.',
            field="lambda",
        )


def _check_roles(
    node: str | None, labels: Sequence[str], features: Sequence[str], shared: Sequence[str]
) -> None:
    if len(labels) > 1 and features:
        raise Invalid("A list of targets cannot have `features`. Submit a job per target.", field="features")
    if INTERCEPT in features:
        raise Invalid(
            f"Every node has an intercept already. Drop or rename the feature {INTERCEPT!r}.",
            field="features",
        )
    for field, columns in (("target", []), ("features", features), ("shared", shared)):
        uses = Counter([node, *labels, *columns])
        if twice := [column for column, count in uses.items() if count > 1]:
            raise Invalid(
                f"{field}: The column {twice[0]!r} is named twice, in `{field}` or as `node` or `target`. "
                "Give it one role.",
                field=field,
                column=twice[0],
            )
