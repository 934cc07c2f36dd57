"""Predictions for nodes and rows that a model has not seen."""
