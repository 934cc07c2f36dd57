"""Nearest neighbors, and the graph that they make."""
