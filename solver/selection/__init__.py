"""Chooses lambda and the rest of a model on held-out labels."""

from solver.selection.blend import Blend
from solver.selection.choice import Choice, select
from solver.selection.folds import LEAST_LABELS_TO_SELECT, Holdout
from solver.selection.interval import Interval
from solver.selection.study import TRIAL_TOLERANCE, Study

__all__ = [
    "LEAST_LABELS_TO_SELECT",
    "TRIAL_TOLERANCE",
    "Blend",
    "Choice",
    "Holdout",
    "Interval",
    "Study",
    "select",
]
