"""A job's nodes as a picture needs them: where each lies, and one value for each."""
