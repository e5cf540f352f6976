"""The network's number format and scalar functions, with gradients that pass straight through rounding."""

import math

import torch
from torch import Tensor

LARGEST_CODE = 448.0
# The least sum of squares that a query or a key is divided by.
NORM_FLOOR = 0x410 * 2.0**-24
EXP_SLOPE, EXP_OFFSET = 0.044921875, 1.30078125
EXP_LOW, EXP_HIGH = 1.03125, 1.5693359375


def nearest_code(x: Tensor) -> Tensor:
    """The nearest E4M3 value, without a gradient."""
    return x.detach().clamp(-LARGEST_CODE, LARGEST_CODE).to(torch.float8_e4m3fn).float()


def code(x: Tensor) -> Tensor:
    """`Q` of docs/network.md."""
    rounded = x.clone()
    rounded.detach().copy_(x.detach().clamp(-LARGEST_CODE, LARGEST_CODE).half().to(torch.float8_e4m3fn))
    return rounded


def silu(x: Tensor) -> Tensor:
    """The network's polynomial activation."""
    c = x.clamp(-4, 4)
    return x * (c * (0.447265625 - 0.055908203125 * c.abs()) + 0.89453125)


def window_exp(score: Tensor) -> Tensor:
    """The network's bit-shifting exponential, with the slope of the true one."""
    t = (score * EXP_SLOPE + EXP_OFFSET).clamp(EXP_LOW, EXP_HIGH)
    exact = ((t.detach().half().view(torch.int16) - 0x3C00) << 5).view(torch.half).float()
    return exact * torch.exp((t - t.detach()) * (32 * math.log(2)))


def window_log(e: Tensor) -> Tensor:
    """The score whose `window_exp` is `e`."""
    t = ((e.half().view(torch.int16) >> 5) + 0x3C00).view(torch.half).float()
    return (t - EXP_OFFSET) / EXP_SLOPE
