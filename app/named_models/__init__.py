"""Names that point at finished jobs, so that an application's URL outlasts each fit."""
