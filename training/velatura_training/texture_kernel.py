"""The gradient of texture.py's distance at one level, as a Triton kernel. In plain PyTorch it takes forty passes."""

import torch
import triton
import triton.language as tl
from torch import Tensor
from triton.language import constexpr, tensor


@triton.jit
def _statistics(unit: tensor, count: constexpr, least_variance: constexpr) -> tuple[tensor, tensor]:
    mean = tl.sum(unit, 0)[None, :] / count
    return mean, tl.sqrt(tl.sum((unit - mean) * (unit - mean), 0)[None, :] / count + least_variance)


@triton.jit(do_not_specialize=["width"])
def _slope(
    found: tensor, true: tensor, out: tensor, width: tensor, weight: tensor, gain: tensor,
    C: constexpr, SIDE: constexpr, SOFTNESS: constexpr, LEAST_VARIANCE: constexpr,
) -> None:  # fmt: skip
    """Each program takes one square over which statistics are pooled."""
    square, across, place = tl.program_id(0), width // SIDE, tl.arange(0, SIDE * SIDE)
    tokens = (square // across * SIDE + place // SIDE) * width + square % across * SIDE + place % SIDE
    at = tokens[:, None] * C + tl.arange(0, C)[None, :]
    x, y = tl.load(found + at).to(tl.float32), tl.load(true + at).to(tl.float32)
    inverse = tl.rsqrt(tl.sum(x * x, 1) + SOFTNESS)[:, None]
    x, y = x * inverse, y * tl.rsqrt(tl.sum(y * y, 1) + SOFTNESS)[:, None]
    mean, spread = _statistics(x, SIDE * SIDE, LEAST_VARIANCE)
    true_mean, true_spread = _statistics(y, SIDE * SIDE, LEAST_VARIANCE)
    dx = x - y + weight * (mean - true_mean + (1 - true_spread / spread) * (x - mean))
    tl.store(out + at, 2 * gain * (dx - x * tl.sum(dx * x, 1)[:, None]) * inverse)


def slope(found: Tensor, true: Tensor, side: int, weight: float, gain: float, floors: tuple[float, float]) -> Tensor:
    """Of the sum over all places, times `gain`. The features are square, with their channels last in memory."""
    (batch, channels, width, _), out = found.shape, torch.empty_like(found)
    _slope[batch * (width // side) ** 2,](found, true, out, width, weight, gain, channels, side, *floors, num_warps=8)
    return out
