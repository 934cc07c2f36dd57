"""A job's model as a file, and a file as a finished job."""
