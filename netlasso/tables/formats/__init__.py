"""One module per file format, with a `read` function and a signature in `netlasso.tables.read`."""
