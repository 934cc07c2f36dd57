"""A model in a reader's terms: its columns, its clusters' whole effects, and why a node got its value."""
