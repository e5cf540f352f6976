"""Keeps the weights within what engines take.

They sum the squares of a query or a key in halves, which overflows at a length of 256. The twin sums in f32, and only
directions matter to it, so training lets the lengths drift. Halving a head's query or key weights changes nothing else,
but for the rounding of the smallest.
"""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from . import filters, frame
from .blocks import Attention
from .scalar import nearest_code
from .twin import Twin
from .weights import Weights

LONGEST = 200.0
SIDE = 64


def shorten(weights: Weights) -> None:
    """Halves the weights of each query and key until the harshest pictures keep it under `LONGEST`."""
    twin = Twin(weights)
    attend = twin.attend

    def shorten_and_attend(f: Tensor, weights: Attention, shift: tuple[int, int], rounds: Tensor) -> Tensor:
        for columns in weights.qkv.unflatten(1, (-1, 3, 32))[:, :, :2].unbind(1):
            for matrix in columns.unbind(1):
                longest = (nearest_code(f) @ matrix).norm(dim=-1).max()
                matrix.copy_(nearest_code(matrix / 2 ** (longest / LONGEST).log2().ceil().clamp(min=0)))
        return attend(f, weights, shift, rounds)

    twin.attend = shorten_and_attend
    twin(_harsh_lanes().to(weights.values.device), weights.values)


def _harsh_lanes() -> Tensor:
    """Hard edges and noise, sharp and soft, with no history and just after a cut, at ordinary and extreme settings."""
    luck = torch.Generator().manual_seed(0)
    patches = [torch.rand(3, SIDE // side, SIDE // side, generator=luck).round() for side in (1, 4, 16)]
    sharp = torch.cat([interpolate(patch[None], SIDE) for patch in patches])
    colour = torch.cat([sharp, sharp[:, :1].expand_as(sharp), filters.blur(sharp, 1.0)])
    noise, off = torch.randn(len(colour), 1, SIDE, SIDE, generator=luck), torch.tensor(False)
    settings = ((colour, 0.5), (colour, 30.0), (colour, -10.0), (colour.flip(2), 1.0))
    return torch.cat([frame.lanes(colour, past, noise, torch.tensor(k), torch.tensor(k), off) for past, k in settings])
