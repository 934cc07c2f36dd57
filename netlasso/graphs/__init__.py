"""The kinds of graph, one file each."""
