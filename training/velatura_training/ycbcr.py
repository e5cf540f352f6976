"""Y'CbCr as JPEG has it, and chroma of half the size. Luma runs from 0 to 1, and chroma from -0.5 to 0.5."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from . import filters


def split(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """Luma, and the two planes of chroma."""
    luma = filters.luma(pictures)
    return luma, torch.cat([(pictures[:, 2:] - luma) / 1.772, (pictures[:, :1] - luma) / 1.402], 1)


def join(luma: Tensor, chroma: Tensor) -> Tensor:
    """The inverse of `split`."""
    blue, red = chroma.split(1, 1)
    return luma + torch.cat([1.402 * red, -0.344136 * blue - 0.714136 * red, 1.772 * blue], 1)


def halved(chroma: Tensor) -> Tensor:
    """As an encoder reduces it."""
    return avg_pool2d(chroma, 2)


def doubled(chroma: Tensor) -> Tensor:
    """As a decoder enlarges it."""
    return interpolate(chroma, scale_factor=2, mode="bilinear")
