"""A fit in a few lines of plain text."""

from collections.abc import Iterator
from typing import Any

from netlasso.errors import quoted
from netlasso.report import Notice, Result, Validation

_BASELINES = {
    "global_": "one model for all",
    "local": "no fusion, lambda 0",
    "neighbor_mean": "neighbors' mean",
    "uncorrected": "without the trees",
}


def name_of(spec: dict[str, Any]) -> str:
    return f" ({spec['name']})" if spec["name"] else ""


def summarize(heading: str, spec: dict[str, Any], result: Result | None, error: Notice | None = None) -> str:
    lines = [] if result is None else list(_about_result(spec, result))
    if error:
        lines.append(("Error", error.message))
    return "\n".join(printable(line) for line in [heading, *(f"  {what:<10}{text}" for what, text in lines)])


def printable(text: str) -> str:
    """Names and ids are anyone's text, and must not steer a terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def _about_result(spec: dict[str, Any], result: Result) -> Iterator[tuple[str, str]]:
    target = spec["target"] if isinstance(spec["target"], str) else ", ".join(spec["target"])
    target = f"log({target})" if spec["transform"] == "log" else target
    yield "Model", f"{target}, with {spec['loss']} loss and the {spec['penalty']} penalty"
    if spec["features"] and spec["slope_scale"]:
        yield "Local", ", ".join(spec["features"])
    if spec["shared"]:
        yield "Shared", ", ".join(spec["shared"])
    if spec.get("smoothed"):
        yield "Smoothed", quoted(spec["smoothed"])
    if spec.get("boost"):
        yield "Boost", "trees correct each prediction"
    step = f", step {result.step} of 0 to {result.n_steps - 1}" if result.n_steps > 1 else ""
    yield "Lambda", f"{result.lambda_:.4g}{step}"
    if result.n_clusters is not None:
        yield "Clusters", f"{result.n_clusters:,}"
    if (regions := result.regions) is not None:
        yield (
            "Regions",
            f"{regions.count:,}, with a held-out {regions.metric} of {regions.score or 0:.4g}",
        )
    yield "Gap", "none: the penalty is not convex" if result.gap is None else f"{result.gap:.1e}, proven"
    if result.validation:
        yield from _about_validation(result.validation)
    for warning in result.warnings:
        yield "Warning", warning.message


def _about_validation(validation: Validation) -> Iterator[tuple[str, str]]:
    def number(score: float | None) -> str:
        return f"{'none' if score is None else format(score, '.4g'):<10}"

    yield "Held out", f"{validation.metric} on {validation.n_held_out:,} labels; lower is better"
    yield "", f"{number(validation.score)} this model"
    for field, meaning in _BASELINES.items():
        if field != "uncorrected" or validation.baselines.uncorrected is not None:
            yield "", f"{number(getattr(validation.baselines, field))} {meaning}"
