"""Picture quality."""

import torch
from torch import Tensor

from . import filters


def psnr(pictures: Tensor, truth: Tensor) -> Tensor:
    """In dB, over RGB, for each picture. Equal pictures give 100."""
    return -10 * (pictures - truth).square().mean((1, 2, 3)).clamp(min=1e-10).log10()


def ssim(pictures: Tensor, truth: Tensor) -> Tensor:
    """Of luma, with the usual Gaussian window of 1.5 pixels, for each picture."""
    a, b = filters.luma(pictures), filters.luma(truth)
    ma, mb, aa, bb, ab = filters.blur(torch.cat([a, b, a * a, b * b, a * b], 1), 1.5).unbind(1)
    means = (2 * ma * mb + 0.01**2) / (ma * ma + mb * mb + 0.01**2)
    spreads = (2 * (ab - ma * mb) + 0.03**2) / (aa - ma * ma + bb - mb * mb + 0.03**2)
    return (means * spreads)[:, 5:-5, 5:-5].mean((1, 2))
