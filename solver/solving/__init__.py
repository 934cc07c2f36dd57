"""Running solves: their settings, one solve, a series of them, and work on threads and helpers."""
