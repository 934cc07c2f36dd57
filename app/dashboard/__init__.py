"""Static pages over the public API."""
