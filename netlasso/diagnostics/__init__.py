"""Whether a model's labels resolve its clusters, and where to label next."""
