"""The warnings of a fit."""

from collections.abc import Iterator

import solver
from netlasso.contents.steps import SolvedPath
from netlasso.fitting.inputs import Inputs
from netlasso.fitting.warnings import columns, labels, nodes
from netlasso.report import Notice
from netlasso.spec import ResolvedSpec
from solver.arrays import Floats


def about(
    inputs: Inputs, given_places: Floats, choice: solver.Choice | None, solved: SolvedPath
) -> Iterator[Notice]:
    spec, design = inputs.spec, inputs.design
    if choice is not None:
        yield from _about_choice(choice, spec)
    yield from nodes.about(inputs, given_places, solved.unreachable)
    yield from columns.about(design)
    yield from labels.about(spec, design)
    yield from _about_terms(spec)
    yield from _about_convergence(spec, solved)
    was_told = choice is not None and choice.stop_reason == solver.StopReason.time_limit
    if solved.search_stop_reason == solver.StopReason.time_limit and not was_told:
        message = "Time ran out before the search or the shared effects were done. Raise `time_limit`."
        yield Notice(code="search_cut_short", message=message)
    found = solved.shown.point.n_clusters
    if spec.n_clusters not in (None, found):
        message = (
            f"The nearest count to {spec.n_clusters:,} that was found is {found:,}. Several clusters can "
            "merge at one lambda, and parts of the graph with no edge between them never do."
        )
        yield Notice(code="n_clusters_missed", message=message)


def _about_choice(choice: solver.Choice, spec: ResolvedSpec) -> Iterator[Notice]:
    if not choice.graph_helps:
        message = (
            f"The graph did not clearly help: on {choice.n_held_out:,} held-out labels the {choice.metric} "
            f"is {choice.score:.4g} with it, and {choice.baselines['global']:.4g} with one model for all "
            "nodes. Its clusters may be noise. Check that its edges join nodes that are alike, or add labels."
        )
        yield Notice(code="graph_did_not_help", message=message)
    if spec.blend:
        names = {"global": "one model for all nodes", "neighbor_mean": "the neighbors' mean"}
        shares = " and ".join(f"{share:.0%} {names[name]}" for name, share in spec.blend.items())
        message = (
            f"A baseline beat the model on held-out labels, so each prediction is {shares}. "
            "Coefficients and clusters are the model's."
        )
        yield Notice(code="blended", message=message)
    if choice.n_copies:
        message = (
            f"{choice.n_copies:,} labeled rows repeat another. Copies were held out together, so the score "
            "is honest, but each counts in the fit. Drop them unless they are separate observations."
        )
        yield Notice(code="repeated_rows", message=message)
    if choice.stop_reason == solver.StopReason.time_limit:
        message = "The search for lambda ran out of time, and took the best so far. Raise `time_limit`."
        yield Notice(code="search_cut_short", message=message)


def _about_convergence(spec: ResolvedSpec, solved: SolvedPath) -> Iterator[Notice]:
    short = [n for n, step in enumerate(solved.steps) if step.fell_short]
    if not short:
        return
    timed_out = solved.stop_reason == solver.StopReason.time_limit
    message = "The solver reached its time limit" if timed_out else "The solver made no more progress"
    step = solved.steps[short[-1]].point
    if step.gap is not None and step.gap > spec.tolerance:
        message += f" at a gap of {step.gap:.2g}, short of {spec.tolerance:.2g}"
    if isinstance(spec.lambda_, list | str):
        message += f", in step {short[-1]} (lambda {step.lambda_:g}){', where the path ends' * timed_out}"
    if len(short) > 1:
        message += f". In all, {len(short)} steps fell short"
    advice = "Raise `time_limit` or `tolerance`" if timed_out else "Raise `tolerance`"
    if spec.features and not spec.standardize:
        advice += ", or leave `standardize` on if the features differ widely in scale"
    yield Notice(code="unconverged", message=f"{message}. {advice}.")


def _about_terms(spec: ResolvedSpec) -> Iterator[Notice]:
    if spec.l1 and not spec.features:
        message = (
            "`l1` weighs slopes, and without `features` there are none. `group` shrinks a node's values."
        )
        yield Notice(code="idle_l1", message=message)
    if spec.bounds is not None and spec.features and spec.standardize:
        message = (
            "`bounds` holds for the slopes of the standardized features and the intercept at their means, so "
            'coefficients in your units may lie outside it. Set "standardize": false to bound those.'
        )
        yield Notice(code="bounds_units", message=message)
    elif spec.bounds is not None and (spec.shared or (spec.features and spec.slope_scale != 1)):
        message = "`bounds` holds for a node's parameters before `slope_scale`, and not for shared effects."
        yield Notice(code="bounds_units", message=message)
    elif spec.bounds is not None and not spec.features and spec.fits_logarithms:
        message = "`bounds` holds for the logarithm of the prediction. Give the logarithms of its limits."
        yield Notice(code="bounds_units", message=message)
