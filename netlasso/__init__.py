"""The model: tables in, a `Model` out."""
