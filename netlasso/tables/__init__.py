"""From a file to a table of text cells, and from a table to numbers."""
