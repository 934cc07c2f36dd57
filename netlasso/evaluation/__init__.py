"""How a model does on new labels."""
