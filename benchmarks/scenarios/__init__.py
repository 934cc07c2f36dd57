"""Whether a default job's intervals and claimed error hold in use. The method is in docs/scenarios.md."""
