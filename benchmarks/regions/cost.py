"""What regions add to the time of a fit."""

from benchmarks.figures import Figure, timed
from benchmarks.regions.maps import fit
from benchmarks.regions.planted import planted_map

# Nodes, lambda and regions.
_CASES = [(1000, "auto", "auto"), (20_000, "auto", "auto"), (20_000, 1.0, 12), (1_000_000, 1.0, 12)]


def measure(seed: int) -> list[Figure]:
    figures = []
    fit(planted_map("cells", 1000, 2, 1.0, 0).table, regions=2)
    for n_nodes, lam, regions in _CASES:
        table = planted_map("cells", n_nodes, 12, 1.0, seed).table
        without, within = (timed(fit, table, lambda_=lam, regions=each)[1] for each in (None, regions))
        what = f"{n_nodes:,} nodes, lambda {lam}, regions {regions}: time added"
        figures.append(Figure(what, within - without, "s", without, "the fit without", at_most=1))
    return figures
