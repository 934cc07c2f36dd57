"""Evaluations and comparisons as plain text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from netlasso.summary import printable

type Item = Mapping[str, Any]

_SHOWN_COLUMNS = 10
_LEFT_OUT = {
    "trained_on": "that it was trained on",
    "unlabeled": "without a label",
    "outside_label_range": "outside `label_range`",
    "no_prediction": "without a prediction",
}
# Each figure's heading and form. `score` goes by the metric's name.
_FIGURES = {
    "n_rows": ("rows", "{:,}"),
    "score": ("", "{:.4g}"),
    "median_absolute_percentage_error": ("median error", "{:.1f}%"),
    "mean_absolute_error": ("mean error", "{:,.6g}"),
    "accuracy": ("accuracy", "{:.1%}"),
    "bias": ("bias", "{:+.3g}"),
    "coverage": ("coverage", "{:.1%}"),
}


def of_evaluation(name: str, report: Item) -> str:
    return "\n".join(map(printable, _evaluation(name, report)))


def of_comparison(names: Sequence[str], comparison: Item) -> str:
    models, best = comparison["models"], comparison["best"]
    lines = [
        f"On {comparison['n_rows']:,} rows that are new to all ({comparison['n_left_out']:,} left out)",
        "",
        *_table("model", names, models, comparison["metric"]),
        "",
        f"{names[best]} has the lowest {comparison['metric']}.",
        *(_verdict(names[at], each) for at, each in enumerate(models) if at != best),
    ]
    return "\n".join(map(printable, lines))


def _verdict(name: str, model: Item) -> str:
    behind = f"{name} is {model['difference']:.3g} above it"
    if model["p_value"] is None:
        return f"{behind}, on too few rows to tell that from chance."
    finding = "is beyond chance" if model["beyond_chance"] else "could be chance"
    return f"{behind}, which {finding} (p = {model['p_value']:.2g})."


def _evaluation(name: str, report: Item) -> Iterator[str]:
    weighted = f", weighted by {report['weighted_by']}" if report["weighted_by"] else ""
    yield f"{name}, on {report['n_rows']:,} new rows{weighted}"
    if counts := [f"{n:,} {why}" for key, why in _LEFT_OUT.items() if (n := report["left_out"][key])]:
        yield f"Left out: {', '.join(counts)}"
    if report["n_unseen_classes"]:
        yield f"Of a class that it never saw, and so wrong: {report['n_unseen_classes']:,}"
    if not report["n_rows"]:
        return
    expected = {"score": report["expected_score"], "coverage": report["expected_coverage"]}
    overall = [report] if expected["score"] is None else [report, expected]
    yield ""
    yield from _table("", ["found", "expected"], overall, report["metric"])
    for key, heading in (("target", "target"), ("period", report["period_column"]), ("region", "region")):
        if groups := report[f"by_{key}"]:
            yield ""
            names = ["none" if each[key] is None else str(each[key]) for each in groups]
            yield from _table(heading, names, groups, report["metric"])
    if report["drift"]:
        yield ""
        yield from _drift([each for each in report["drift"] if each["drifted"]])


def _drift(moved: Sequence[Item]) -> Iterator[str]:
    yield "Drifted:" if moved else "No column has drifted."
    forms = {
        "distance": "distance {:.2f}",
        "shift": "mean {:+.2f} standard deviations",
        "unseen": "{:.1%} unseen",
        "outside_range": "{:.1%} out of range",
        "missing": "{:.1%} empty",
    }
    for each in moved[:_SHOWN_COLUMNS]:
        figures = (form.format(each[key]) for key, form in forms.items() if each[key])
        yield f"  {each['column']}: {', '.join(figures)}"
    if len(moved) > _SHOWN_COLUMNS:
        yield f"  and {len(moved) - _SHOWN_COLUMNS:,} more"


def _table(heading: str, names: Sequence[str], items: Sequence[Item], metric: str) -> Iterator[str]:
    columns = [
        [title or metric, *("" if item.get(key) is None else form.format(item[key]) for item in items)]
        for key, (title, form) in _FIGURES.items()
        if any(item.get(key) is not None for item in items)
    ]
    first = [heading, *map(printable, names[: len(items)])]
    for at, name in enumerate(first):
        cells = (column[at].rjust(max(map(len, column))) for column in columns)
        yield "  ".join([name.ljust(max(map(len, first))), *cells]).rstrip()
