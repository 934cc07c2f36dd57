"""From a table, a graph and a spec to a model's contents."""
