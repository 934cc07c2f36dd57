"""The regions of a fit, in the solver's terms."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

import solver
from netlasso.design.design import Design
from netlasso.design.problem import loss_of
from netlasso.design.regions import FoundRegions, regressors
from netlasso.errors import Invalid, blaming
from netlasso.report import CountScore, Notice, RegionSummary, finite
from netlasso.spec import ResolvedSpec
from solver.arrays import Floats, Ints

_MOST_COEFFICIENTS = 500


def check(spec: ResolvedSpec, design: Design) -> None:
    if spec.regions is None:
        return
    count, n_nodes, n_labeled = _count(spec) or 1, len(design.nodes), int(design.labeled_nodes.sum())
    width = design.encoding.n_outputs * (len(regressors(spec, design.encoding)) + 1)
    if width > _MOST_COEFFICIENTS:
        reason = f"A region would have {width:,} coefficients, and the limit is {_MOST_COEFFICIENTS}"
        raise Invalid(f"regions: {reason}. Name fewer `region_features`.", field="regions")
    if count > n_labeled or count * (spec.min_region_size or 1) > n_nodes:
        raise Invalid(
            f"regions: {n_nodes:,} nodes, of which {n_labeled:,} have a label, do not make {count:,} regions "
            f"of {spec.min_region_size or 1:,} or more. Ask for fewer, or smaller ones.",
            field="regions",
        )


def find(
    spec: ResolvedSpec,
    design: Design,
    graph: solver.Graph,
    sites: Ints | None,
    times: Floats | None,
    earlier: Ints | None,
    threads: int,
    check: Callable[[], object],
) -> tuple[ResolvedSpec, FoundRegions, RegionSummary, list[Notice]]:
    """With `times`, the nodes', the regions are numbered in their order, unless they have `earlier` ones."""
    problem = _problem(spec, design, graph)
    size = spec.min_region_size or solver.regions.least_size(problem, _count(spec))
    with blaming("regions", solver.ProblemError):
        found = solver.find_regions(
            problem,
            _count(spec),
            min_size=size,
            sites=sites,
            start=earlier,
            seed=spec.seed,
            threads=threads,
            check=check,
        )
    coefficients, errors = found.estimates
    coefficients[:, :, -1] -= np.log(design.encoding.exposure_unit)
    flat = (each.reshape(len(each), -1) for each in (coefficients, errors))
    regions = FoundRegions(found.region, next(flat), next(flat), found.scores)
    summary = RegionSummary(
        count=len(coefficients),
        metric=problem.loss.metric,
        score=finite(found.score),
        scores=[CountScore(count=count, score=finite(score)) for count, score in found.curve],
    )
    spec = ResolvedSpec.of(spec, {"min_region_size": size})
    regions = regions if times is None else regions.in_order_of(times)
    return spec, regions if earlier is None else regions.like(earlier), summary, list(_warnings(spec, found))


def _count(spec: ResolvedSpec) -> int | None:
    return spec.regions if isinstance(spec.regions, int) else None


def _problem(spec: ResolvedSpec, design: Design, graph: solver.Graph) -> solver.Problem:
    encoding, labeled = design.encoding, design.labeled_rows
    values, own = design.values[labeled], set(spec.region_features or ())
    features = encoding.filled_features(values)[:, regressors(spec, encoding)]
    offset = None
    if encoding.effects is not None:
        names = [column.name for column in encoding.shared_columns]
        kept = tuple(
            each for each in encoding.effects.effects if own.isdisjoint(names[at] for at in each.columns)
        )
        offset = (
            replace(encoding.effects, effects=kept).offset(encoding.shared_values(values)) if kept else None
        )
    rows = solver.Rows(
        design.row_nodes[labeled],
        design.fitted_targets(labeled),
        features,
        offset,
        design.fitted_weights(labeled),
    )
    return solver.Problem(graph, rows, loss_of(spec, encoding), ridge=1.0)


def _warnings(spec: ResolvedSpec, found: solver.Regions) -> Iterator[Notice]:
    count, asked = len(found.scores), _count(spec)
    if n_outside := int((found.region < 0).sum()):
        message = (
            f"{n_outside:,} nodes have no region: their pieces of the graph have no label, or fewer than "
            f"{spec.min_region_size:,} nodes. Add edges to them, or lower `min_region_size`."
        )
        yield Notice(code="nodes_without_region", message=message)
    if found.n_components > 1:
        message = (
            f"The graph has {found.n_components:,} pieces with no edge between them. A region is connected, "
            f"so each piece takes at least one of the {count:,}."
        )
        yield Notice(code="regions_of_pieces", message=message)
    if asked not in (None, count):
        cause = "The graph has more pieces" if count > (asked or 0) else "Lower `min_region_size` for more"
        yield Notice(code="regions_missed", message=f"There are {count:,} regions, not {asked:,}. {cause}.")
    if found.is_at_limit:
        message = (
            "Held-out labels may support more regions than were tried, as they do where the effects change "
            "gradually. Give `regions` as the count that you can use."
        )
        yield Notice(code="regions_at_limit", message=message)
