class ProblemError(ValueError):
    """The input does not describe a problem that can be solved. The message says why."""


class ShardLostError(RuntimeError):
    """A Dask worker died, or could not be reached. Solving again may succeed."""
