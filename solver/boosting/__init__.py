"""Boosted trees that correct a fitted model's predictions, from a row's columns and the labels around it."""
