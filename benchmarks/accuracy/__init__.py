"""How well a job with no tuning predicts, through the HTTP API. See docs/benchmarks/accuracy.md."""
