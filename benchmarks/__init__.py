"""netlasso and its peers side by side. The method is in docs/benchmarks/performance.md."""
