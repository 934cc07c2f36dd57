"""Which faults come in which order."""

from dataclasses import dataclass
from itertools import cycle, product

import numpy as np

from benchmarks.chaos.faults import BLOWS, NUISANCES, SHARD_BLOW, SHARDED


@dataclass(frozen=True)
class Round:
    """`blow` falls when work is in `phase`, and `nuisance` starts `delay` seconds into the round."""

    blow: str
    phase: str
    nuisance: str
    delay: float

    def __str__(self) -> str:
        return f"{self.blow} while {self.phase}, and {self.nuisance}"


def draw(random: np.random.Generator) -> list[Round]:
    """Every blow in every phase."""
    blows = [blow for blow in BLOWS if blow != SHARD_BLOW]
    aims = [*product(blows, ("tuning", "helping", "solving", "storing")), (SHARD_BLOW, SHARDED)]
    return [
        Round(aims[place][0], aims[place][1], nuisance, delay=random.uniform(0, 2))
        for place, nuisance in zip(random.permutation(len(aims)), cycle(NUISANCES))
    ]
