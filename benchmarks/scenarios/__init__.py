"""Whether a default job's intervals and claimed error hold in use. See docs/benchmarks/scenarios.md."""
