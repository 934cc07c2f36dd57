"""The steps of a fit, which the library, the workers and the estimators all take."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import BaseModel

import solver
from netlasso.contents.contents import Contents, parts_of, parts_of_polygons, parts_of_regions, parts_of_trees
from netlasso.contents.manifest import Boosting, Manifest
from netlasso.contents.steps import SolvedPath
from netlasso.design import problem
from netlasso.design.regions import FoundRegions
from netlasso.errors import Invalid, OutOfTime
from netlasso.fitting import claim, refit, regions, solving, tuning
from netlasso.fitting.budget import Budget, Callback
from netlasso.fitting.inputs import Inputs, with_smoothed
from netlasso.fitting.plan import make_plan
from netlasso.fitting.solving import WarmStart
from netlasso.fitting.warnings import fit as warnings
from netlasso.graphs.base import GraphKind
from netlasso.guards.guards import learn_guards
from netlasso.model import Model
from netlasso.report import Feature, Notice, RegionSummary, Result, Timings, finite
from netlasso.spec import AUTO, ResolvedSpec, Spec
from netlasso.tables.schemas import StoredType
from netlasso.tables.table import Table

if TYPE_CHECKING:
    from distributed import Client

# Of the remaining progress.
_LOADING_SHARE, _SMOOTHED_SHARE, _REGIONS_SHARE = 0.05, 0.01, 0.3


def fit_model(
    table: Table,
    graph: GraphKind,
    spec: Spec,
    *,
    threads: int,
    callback: Callback | None = None,
    helpers: solver.Helpers | None = None,
    warm_start: WarmStart | None = None,
    started: float | None = None,
    earlier: Contents | None = None,
    client: Client | None = None,
) -> Model:
    """`helpers` and `warm_start` change only the speed. Raises `Cancelled` if `callback` asks to.

    `started` is the `perf_counter` at which the caller began to load the inputs. A refit names the
    `earlier` model, and its `spec` comes from `refit.inherited`. Several `shards` need a Dask `client`.
    """
    if spec.is_sharded and client is None:
        raise Invalid("shards: They need a Dask cluster. Give its `client`, or leave it out.", field="shards")
    helpers = None if spec.is_sharded else helpers
    started = started or time.perf_counter()
    budget = Budget(spec, threads, callback, time.perf_counter() - started, client)
    plan = make_plan(table, graph, spec, earlier.manifest.encoding.columns if earlier else ())
    types = stored_types(table, plan.spec)
    del table  # The text is often the largest thing in memory.
    problem.check(plan.spec, plan.design)
    carried = refit.carried(earlier, plan) if earlier else None
    inputs = Inputs.of(
        carried.plan_without_folds(plan) if carried else plan,
        threads,
        budget.needed_step("the graph was built", _LOADING_SHARE),
        budget.is_over,
    )

    loaded = time.perf_counter()
    inputs, choice, correction = _fit_common_parts(inputs, budget, helpers)
    if carried:
        inputs = replace(
            inputs, spec=ResolvedSpec.of(inputs.spec, {"validation": True, "boost": plan.spec.boost})
        )
    inputs, messages = with_smoothed(inputs, budget.step("solving", _SMOOTHED_SHARE, has_grace=True))
    inputs, found, summary, notices = _with_regions(inputs, budget, earlier)
    if choice is None:
        solved = solving.solve_as_asked(inputs, budget, warm_start)
    else:
        solved = solving.solve_around(choice, inputs, budget, warm_start, helpers)
    guards, of_nodes = learn_guards(
        inputs.spec,
        inputs.design,
        inputs.built.edges.among(inputs.design.in_graph),
        inputs.kind,
        is_tuned=bool(choice or carried),
        should_stop=budget.step("solving", 1.0, has_grace=True),
    )
    budget.check()
    if budget.cut_short:
        solved.search_stop_reason = solver.StopReason.time_limit
    timings = Timings(load=loaded - started, solve=time.perf_counter() - loaded, store=0.0)

    notices = [*warnings.about(inputs, plan.places, choice, solved), *notices]
    manifest = Manifest(
        spec=inputs.spec,
        graph=inputs.kind if isinstance(inputs.kind, BaseModel) else None,
        encoding=inputs.design.encoding,
        guards=guards,
        boosting=correction and Boosting.of(inputs.outlook(), correction),
        result=_result(inputs, solved, choice, notices, timings).model_copy(update={"regions": summary}),
        polygon_column=plan.polygon_column,
        path=solved.describe(),
        finds_label_range=plan.spec.label_range == AUTO,
        stored_types=types,
    )
    parts = parts_of(inputs.design, inputs.places, inputs.built, of_nodes | messages) | solved.parts()
    parts |= parts_of_trees(correction.trees) if correction else {}
    parts |= (parts_of_regions(found) if found else {}) | (
        parts_of_polygons(plan.polygons) if plan.polygons else {}
    )
    contents = carried.added_to(manifest, parts) if carried else Contents(manifest, parts)
    return Model(contents if choice is None else claim.scaled_to_unlabeled_rows(contents, choice))


def _fit_common_parts(
    inputs: Inputs, budget: Budget, helpers: solver.Helpers | None
) -> tuple[Inputs, solver.Choice | None, solver.Correction | None]:
    """All that comes before the nodes' own models: tuned values, shared effects and trees."""
    spec = inputs.spec
    if spec.is_validated and (choice := tuning.choose(inputs, budget, helpers)):
        inputs, correction = tuning.adopt(inputs, choice), choice.correction
    else:
        choice, correction = (
            None,
            tuning.grow_trees(inputs, budget, helpers) if spec.boost and not spec.is_validated else None,
        )
        inputs = solving.with_shared_effects(tuning.guess(inputs) if spec.chooses_lambda else inputs, budget)
    return (
        replace(inputs, spec=ResolvedSpec.of(inputs.spec, {"boost": correction is not None})),
        choice,
        correction,
    )


def _with_regions(
    inputs: Inputs, budget: Budget, earlier: Contents | None
) -> tuple[Inputs, FoundRegions | None, RegionSummary | None, list[Notice]]:
    if inputs.spec.regions is None:
        return inputs, None, None, []
    neighbors, axis = inputs.built.neighbors, inputs.kind.time_axis
    sites, times = neighbors.sites() if neighbors else None, None if axis is None else inputs.places[:, axis]
    check = budget.needed_step("regions were sought", _REGIONS_SHARE, "solving")
    try:
        spec, found, summary, notices = regions.find(
            inputs.spec,
            inputs.design,
            inputs.graph,
            sites,
            times,
            refit.regions_of(earlier, inputs) if earlier else None,
            budget.threads,
            check,
        )
    except OutOfTime as error:
        budget.cut_short = True
        return inputs, None, None, [Notice(code="regions_missed", message=str(error))]
    return replace(inputs, spec=spec), found, summary, notices


def stored_types(table: Table, spec: ResolvedSpec) -> dict[str, StoredType]:
    roles, types = {"node": spec.node, "target": spec.target}, table.reading.stored_types
    return {
        role: types[column] for role, column in roles.items() if isinstance(column, str) and column in types
    }


def _result(
    inputs: Inputs, solved: SolvedPath, choice: solver.Choice | None, notices: list[Notice], timings: Timings
) -> Result:
    encoding, shown = inputs.design.encoding, solved.shown
    return Result(
        **shown.point.model_dump(exclude={"step", "score"}),
        iterations=sum(step.iterations for step in solved.steps),
        method=shown.method,
        stop_reason=solved.stop_reason,
        step=solved.steps.index(shown),
        n_steps=len(solved.steps),
        lambda_critical=finite(solved.lambda_critical),
        n_components=inputs.n_components,
        classes=encoding.classes,
        features=[
            Feature(name=name, fill=fill) for name, fill in zip(encoding.features, encoding.fill, strict=True)
        ],
        validation=None if choice is None else tuning.validation(choice),
        warnings=notices,
        timings=timings,
    )
