"""The parameters of the live blocks, held in one vector, with a mask of those that may still change."""

import math

import torch
from torch import Tensor

from .scalar import nearest_code

# The channels of each live block of the small model, by its number.
CHANNELS = {0: 32, 1: 32, 2: 32, 3: 64, 4: 64, 26: 64, 27: 64, 28: 32, 29: 32, 30: 32}
CODE_ROLES = ("expand", "contract", "merge", "qkv", "project", "widen", "narrow")
# The head is trained as a square matrix whose first four columns count, at these sizes.
HEAD_GAINS = (1 / 16, 1 / 16, 1 / 16, 1.0)
BLEND_SCALE = 0.75

Parts = dict[tuple[int, str], Tensor]


def _shapes() -> dict[tuple[int, str], tuple[int, ...]]:
    shapes: dict[tuple[int, str], tuple[int, ...]] = {}
    for block, c in CHANNELS.items():
        heads = c // 32
        own = {"expand": (heads, c, 128), "contract": (heads, 128, 32), "qkv": (c, 3 * c), "project": (c, c)}
        own |= {"merge": (c, c)} if heads > 1 else {}
        shapes |= {(block, role): shape for role, shape in own.items()}
        # A prior is the sum of a free table and one that depends only on the offset between two tokens.
        shapes |= {(block, "prior"): (heads, 64, 64), (block, "offsets"): (heads, 225), (block, "scales"): (heads,)}
        shapes |= {(block, "ffn_skip"): (c,), (block, "attn_skip"): (c,)}
    shapes |= {(0, "adapter"): (16, 32), (2, "widen"): (32, 64), (28, "narrow"): (64, 32), (30, "head"): (32, 32)}
    shapes |= {(28, "lateral_scale"): (32,), (30, "lateral_scale"): (32,), (30, "deep_scale"): (32,)}
    # The kernels want aligned matrices, so odd sizes go last.
    return dict(sorted(shapes.items(), key=lambda item: item[0][1] in ("offsets", "scales")))


SHAPES = _shapes()
SIZES = [math.prod(shape) for shape in SHAPES.values()]


def parts(vector: Tensor) -> Parts:
    """Views of a vector of all parameters, by block and role."""
    return {key: part.view(shape) for (key, shape), part in zip(SHAPES.items(), vector.split(SIZES), strict=True)}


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

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("values", torch.zeros(sum(SIZES)))
        self.register_buffer("free", torch.ones(sum(SIZES)))
        self.register_buffer("rounds_filter", torch.zeros(1))

    def fix_filter(self) -> None:
        """Stops training the first block's prior."""
        for role in ("prior", "offsets"):
            parts(self.free)[0, role].zero_()
        self.rounds_filter.fill_(1)

    def settle(self, share: float) -> None:
        """Rounds the largest `share` of each code matrix for good. The rest can then make up for the error."""
        free = parts(self.free)
        for key, matrix in parts(self.values).items():
            if key[1] in CODE_ROLES:
                order = (matrix.abs() + 1000 * (1 - free[key])).flatten().argsort(descending=True)
                free[key].view(-1).index_fill_(0, order[: math.ceil(share * len(order))], 0)
                matrix.copy_(torch.where(free[key] > 0, matrix, nearest_code(matrix)))
