"""The error to expect in unlabeled patches, which may be harder or easier than the held-out ones."""

from dataclasses import replace

import numpy as np

import solver
from netlasso.contents.contents import Contents
from netlasso.results.scorer import Scorer

_MOST_ROWS = 20_000
# How each metric grows with the size of the errors.
_POWERS = {"mse": 2, "mae": 1, "pinball": 1}


def scaled_to_unlabeled_rows(contents: Contents, choice: solver.Choice) -> Contents:
    """The held-out scores, times how much wider those rows' intervals are than the held-out rows'."""
    manifest, design = contents.manifest, contents.design()
    validation, power = manifest.result.validation, _POWERS.get(choice.metric)
    rows = np.flatnonzero(np.isnan(design.targets[:, 0]))
    if validation is None or choice.holdout != "patches" or not (power and choice.width and len(rows)):
        return contents
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    interval = (
        Scorer(contents).of_rows(design, contents.local_models(None), rows, design.row_nodes[rows]).interval
    )
    if interval is None or np.isnan(interval[0]).all():
        return contents
    factor = float(np.sqrt(np.nanmean(np.square(interval[1] - interval[0]))) / choice.width) ** power
    result = manifest.result.model_copy(update={"validation": validation.scaled(factor)})
    return replace(contents, manifest=manifest.model_copy(update={"result": result}))
