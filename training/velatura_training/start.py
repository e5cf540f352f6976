"""The weights that training starts from: every head a small blur, every block near the identity."""

import torch
from torch import Tensor

from . import wiring
from .weights import CHANNELS, Parts, Weights, parts

# The width of each head's blur, in tokens.
BLURS = {0: [0.8], 1: [1.0], 2: [1.0], 3: [0.8, 2.0], 4: [0.8, 2.0], 26: [1.0, 3.0], 27: [1.0, 3.0]}
BLURS |= {28: [0.8], 29: [0.8], 30: [0.8]}
SPREADS = {"contract": 0.02, "merge": 0.06, "project": 0.05, "widen": 0.15, "narrow": 0.04, "head": 0.02}


def fresh() -> Weights:
    """Untrained weights, drawn from PyTorch's generator."""
    weights = Weights()
    p = parts(weights.values)
    for (block, role), part in p.items():
        if role in ("expand", "qkv"):
            part.normal_(0, 0.8 * CHANNELS[block] ** -0.5)
        elif role in SPREADS:
            part.normal_(0, SPREADS[role])
        elif role == "offsets":
            part.copy_(torch.stack([_blur(width) for width in BLURS[block]]))
        elif role != "prior":
            part.fill_(1)
    wiring.wire(weights)
    plain = [
        c for every, details in zip(wiring.COLOURS, wiring.DETAILS, strict=True) for c in every if c not in details
    ]
    p[30, "lateral_scale"][plain] = 0.25
    p[30, "deep_scale"].fill_(0.5)
    _start_as_detail(p, plain[:8] + plain[12::2])
    return weights


def _blur(width: float) -> Tensor:
    offset = torch.arange(-7.0, 8.0).square()
    return (3 - (offset[:, None] + offset) / (2 * width**2)).clamp(min=-4.5).flatten()


def _start_as_detail(p: Parts, channels: list[int]) -> None:
    """Has block 1 subtract the local mean from some colour channels, as block 0 does at twice the resolution."""
    p[1, "contract"][0, :, channels] = 0
    p[1, "qkv"][:, 64:] = torch.eye(32)
    p[1, "project"][:, channels] = 0
    p[1, "project"][channels, channels] = -4
    p[1, "attn_skip"][channels] = 4
    p[1, "scales"].fill_(0.25)
