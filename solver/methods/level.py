"""A problem at one lambda, with the current primal and dual point."""

from dataclasses import dataclass

import numpy as np

from solver.arrays import Floats, Ints, Singles
from solver.graphs.halo import WHOLE, Halo
from solver.graphs.network import Contraction, Network, contract, group_means
from solver.problems.costs.base import NodeCost


@dataclass
class Level:
    network: Network
    cost: NodeCost
    x: Floats
    flow: Floats
    # The step sizes of the edges, and their sums at the nodes in the last sweep.
    stiffness: Floats
    firmness: Floats
    # Capacity less the flow before its last projection where that is positive, else minus the capacity.
    slack: Singles
    halo: Halo = WHOLE

    @classmethod
    def start(
        cls, network: Network, cost: NodeCost, x: Floats, flow: Floats, stiffness: Floats, halo: Halo = WHOLE
    ) -> Level:
        return cls(
            network,
            cost,
            x,
            flow,
            stiffness,
            np.ones(len(x)),
            np.negative(np.minimum(network.capacity, 1e38), dtype=np.float32),
            halo,
        )

    @property
    def work(self) -> int:
        """What a step costs, in numbers updated."""
        return (len(self.x) + len(self.flow)) * int(self.x.shape[1] + 2) + self.cost.work

    def coarsen(self, group: Ints, n_groups: int, halo: Halo = WHOLE) -> tuple[Level, Contraction]:
        """The same problem with the nodes of each group held equal."""
        contraction = contract(self.network, group, n_groups)
        coarse = Level.start(
            contraction.coarse,
            self.cost.coarse_model(self.x, group, n_groups),
            group_means(self.x, self.firmness, group, n_groups)[0],
            contraction.sum_flow(self.flow),
            contraction.sum_edges(self.stiffness),
            halo,
        )
        halo.refresh(coarse.x)
        return coarse, contraction
