"""From a table of edges to sorted node ids and index arrays."""
