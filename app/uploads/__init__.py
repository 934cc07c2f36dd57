"""What graphs and datasets share: both are immutable, named, and kept as chunks."""
