"""Graphs and datasets. Both are immutable, named, and kept as chunks."""
