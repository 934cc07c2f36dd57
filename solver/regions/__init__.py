"""A few connected regions, each with a plain regression of its own."""

from solver.regions.choice import Regions, find_regions, least_size
from solver.regions.inference import Estimates

__all__ = ["Estimates", "Regions", "find_regions", "least_size"]
