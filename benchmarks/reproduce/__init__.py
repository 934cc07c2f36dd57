"""The experiments of both papers, through the HTTP API alone. The method is in docs/benchmarks/papers.md."""
