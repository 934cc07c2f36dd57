"""What a model fitted: its path, and at each step its nodes, rows, clusters and edges."""
