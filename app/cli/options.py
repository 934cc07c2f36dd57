"""The API's fields as options of the same names, with hyphens."""

import argparse
from typing import Any

Options = dict[str, dict[str, Any]]


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _end(text: str) -> float | None:
    return None if text == "none" else float(text)


_COLUMNS = {"nargs": "*", "metavar": "COLUMN"}
_NUMBER = {"type": float, "metavar": "NUMBER"}
_WHOLE = {"type": int, "metavar": "N"}
_FLAG = {"action": argparse.BooleanOptionalAction}

READING: Options = {
    "header": _FLAG | {"help": "whether the first row names the columns"},
    "encoding": {"help": "of the text, such as windows-1250"},
    "delimiter": {"help": "comma, semicolon, tab, pipe or whitespace"},
    "decimal": {"metavar": "MARK", "help": "the decimal mark, . or ,"},
    "date_order": {"metavar": "ORDER", "help": "day_first or month_first"},
    "sheet": {"help": "the sheet of a workbook"},
    "missing": {
        "nargs": "+",
        "action": "extend",
        "metavar": "COLUMN=VALUE",
        "help": "cells to read as empty, such as price=0",
    },
}
GRAPH_READING: Options = {
    "weight": {"metavar": "COLUMN", "help": "the edge list's column of weights, or '' for none"},
    "duplicates": {"metavar": "RULE", "help": "max, sum or mean of a repeated pair's weights (max)"},
}
RECIPE: Options = {
    "k": _WHOLE | {"help": "neighbors of each node in a built graph (10)"},
    "metric": {"help": "euclidean or cosine, for --columns"},
}
MODEL: Options = {
    "target": _COLUMNS | {"nargs": "+", "help": "the labels; rows where it is empty are predicted"},
    "features": _COLUMNS | {"help": "columns to predict from"},
    "categorical": _COLUMNS | {"help": "features whose numbers are categories, such as postal codes"},
    "node": {"metavar": "COLUMN", "help": "the node ids, or '' for a node per row (`node` or `id`)"},
    "id_match": {"metavar": "RULE", "help": "exact, or loose to ignore case and leading zeros"},
    "transform": {"help": "log fits the target's logarithm"},
    "loss": {"help": "squared, absolute, quantile, huber, poisson, logistic or hinge"},
    "penalty": {"help": "l2, l1, log, laplacian or auto (l2)"},
    "lambda_": {
        "nargs": "+",
        "type": _number_or_word,
        "metavar": "L",
        "help": "numbers, path or auto (auto)",
    },
    "n_clusters": _WHOLE | {"help": "in place of --lambda"},
    "name": {"help": "a label, by which other commands can find the job"},
}
FINE_POINTS: Options = {
    "shared": _COLUMNS,
    "interactions": _FLAG,
    **dict.fromkeys(["slope_scale", "quantile", "huber_delta", "epsilon", "ridge", "l1", "group"], _NUMBER),
    "bounds": {"nargs": 2, "type": _end, "metavar": ("LOW", "HIGH"), "help": "none is an open end"},
    "loss_weight": {"type": _number_or_word, "metavar": "WEIGHT"},
    "sqrt_weights": _FLAG,
    "standardize": _FLAG,
    "method": {},
    "tolerance": _NUMBER,
    "time_limit": _NUMBER,
    "seed": _WHOLE,
    "warm_start": {"metavar": "JOB"},
}


def add(group: argparse._ActionsContainer, options: Options) -> None:
    for name, settings in options.items():
        group.add_argument(f"--{name.rstrip('_').replace('_', '-')}", dest=name, **settings)
