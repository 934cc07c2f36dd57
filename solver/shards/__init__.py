"""One solve on several Dask workers, each of which runs the ordinary method on its part of the graph."""
