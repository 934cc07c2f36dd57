"""The graph: as the caller gives it, as the methods see it, and searches on it."""
