"""One solve on several Dask workers."""
