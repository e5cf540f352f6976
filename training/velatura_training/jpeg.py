"""What saving as a JPEG does to pictures, on the device."""

import io
import math
from functools import cache

import torch
from PIL import Image, JpegImagePlugin
from torch import Tensor

from . import filters, ycbcr


def compress(pictures: Tensor, quality: Tensor, halves_chroma: Tensor) -> Tensor:
    """Square pictures whose side is a multiple of 16. The settings are `[batch, 1, 1, 1]`, and quality is 1 to 100."""
    percent = torch.where(quality < 50, 5000 // quality, 200 - 2 * quality)
    steps = ((_tables(pictures.device) * percent + 50) // 100).clamp(1, 255)
    luma, chroma = ycbcr.split(pictures * 255)
    luma = _quantised(luma.round() - 128, steps[:, :1]) + 128
    chroma = chroma.round()
    halved = ycbcr.doubled(_quantised(ycbcr.halved(chroma).round(), steps[:, 1:])).round()
    chroma = torch.where(halves_chroma, halved, _quantised(chroma, steps[:, 1:]))
    return filters.eight_bits(ycbcr.join(luma, chroma) / 255)


def _quantised(planes: Tensor, steps: Tensor) -> Tensor:
    side = planes.shape[-1]
    cosines, steps = _cosines(side, planes.device), steps.repeat(1, 1, side // 8, side // 8)
    coefficients = (filters.apply(planes, cosines) / steps).round() * steps
    return filters.apply(coefficients, cosines.T).round().clamp(-128, 127)


@cache
def _cosines(side: int, device: torch.device) -> Tensor:
    """The cosine transform of every run of eight along a side."""
    at = torch.arange(8)
    block = torch.cos(at[:, None] * (2 * at + 1) * math.pi / 16) / 2
    block[0] /= math.sqrt(2)
    return torch.kron(torch.eye(side // 8), block).to(device)


@cache
def _tables(device: torch.device) -> Tensor:
    """`[2, 8, 8]`: the standard's steps for luma and chroma, which are those of quality 50."""
    file = io.BytesIO()
    Image.new("RGB", (16, 16)).save(file, "JPEG", quality=50)
    file.seek(0)
    tables = JpegImagePlugin.JpegImageFile(file).quantization
    return torch.tensor([tables[0], tables[1]], dtype=torch.float32, device=device).view(2, 8, 8)
