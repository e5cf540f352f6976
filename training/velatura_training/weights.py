"""The parameters of the live blocks, held in one vector, with a mask of those that may still change."""

import math

import torch
from torch import Tensor

from .graph import CODE_ROLES, Graph, Parts
from .scalar import nearest_code

# The vendor's FP8 weights go no higher, and other runtimes refuse those that do.
LARGEST_WEIGHT = 9.0


def offsets_of_pairs() -> Tensor:
    """`[query, key]`: where the offset between two positions of a window lies in a 15 by 15 table."""
    y, x = torch.arange(64) // 8, torch.arange(64) % 8
    return (y[None] - y[:, None] + 7) * 15 + x[None] - x[:, None] + 7


class Weights(torch.nn.Module):
    """`values`, of which only those with a 1 in `free` are trained."""

    values: Tensor
    free: Tensor
    # 0 while the first block's filter is learned in full precision, then 1.
    rounds_filter: Tensor

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.graph = graph
        self.register_buffer("values", torch.zeros(sum(graph.sizes)))
        self.register_buffer("free", torch.ones(sum(graph.sizes)))
        self.register_buffer("rounds_filter", torch.zeros(1))

    def parts(self) -> Parts:
        """Views of `values`."""
        return self.graph.parts(self.values)

    def free_parts(self) -> Parts:
        """Views of `free`."""
        return self.graph.parts(self.free)

    def fix_filter(self) -> None:
        """Stops training the first block's prior."""
        for role in ("prior", "offsets"):
            self.free_parts()[0, role].zero_()
        self.rounds_filter.fill_(1)

    def settle(self, share: float) -> None:
        """Rounds the largest `share` of each code matrix for good. The rest can then make up for the error."""
        free = self.free_parts()
        for key, matrix in self.parts().items():
            if key[1] in CODE_ROLES:
                order = (matrix.abs() + 1000 * (1 - free[key])).flatten().argsort(descending=True)
                free[key].view(-1).index_fill_(0, order[: math.ceil(share * len(order))], 0)
                # Block 0 is wired, and built-in-1 has larger weights there.
                rounded = nearest_code(matrix.clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT) if key[0] else matrix)
                matrix.copy_(torch.where(free[key] > 0, matrix, rounded))
