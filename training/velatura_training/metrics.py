"""Picture quality, and the classical filter that the model has to beat."""

import itertools

import torch
from torch import Tensor

from . import filters
from .degrade import eight_bits

SHARPEN_WIDTHS = (0.5, 0.7, 1.0, 1.4, 2.0)
CONTRAST_WIDTHS = (3.0, 5.0, 8.0, 16.0)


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


def best_unsharp(pictures: Tensor, truth: Tensor) -> Tensor:
    """An unsharp mask plus local contrast, at the one setting that gives these very pictures the best mean PSNR.

    The setting is two radii, and for each an amount for luma and one for colour.
    """
    bands = {width: pictures - filters.blur(pictures, width) for width in SHARPEN_WIDTHS + CONTRAST_WIDTHS}
    pairs = itertools.product(SHARPEN_WIDTHS, CONTRAST_WIDTHS)
    results = (_fit(pictures, truth, [bands[fine], bands[broad]]) for fine, broad in pairs)
    return max(results, key=lambda result: float(psnr(result, truth).mean()))


def _fit(pictures: Tensor, truth: Tensor, bands: list[Tensor]) -> Tensor:
    terms = torch.stack([*bands, *(filters.luma(band).expand_as(band) for band in bands), truth - pictures], 1).flatten(
        2
    )
    grams = (terms @ terms.mT).double().cpu()
    # Least squares that weights each picture by its inverse error converges on the best mean of logarithms.
    amounts = torch.tensor([0.0, 0, 0, 0, -1]).double()
    for _ in range(12):
        gram = (grams / (amounts @ grams @ amounts + 1e-9)[:, None, None]).sum(0)
        amounts[:4] = torch.linalg.solve(gram[:4, :4] + 1e-6 * torch.eye(4), gram[:4, 4])
    return eight_bits(pictures + (amounts[:4].to(terms) @ terms[:, :4]).view_as(pictures))
