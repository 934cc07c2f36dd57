"""What a model is made of, in memory and in its file."""
