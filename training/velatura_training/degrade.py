"""The damage that the model learns to undo. It is drawn for each picture, and the model is not told which.

A picture is reduced and blurred, gets noise, is compressed, and is enlarged again. In between, it lies in the corner
of a canvas of one size, whatever the factor, so that a batch of all kinds is one tensor.
"""

import torch
from torch import Tensor

from . import filters, jpeg

# The uniform draws that fix one picture's damage.
DRAWS = 18
FACTOR_DRAW, FILTER_DRAW, NOISY_DRAW, COMPRESSED_DRAW = 0, 2, 7, 12
# The canvas is this much larger than the picture, so that JPEG's blocks can lie anywhere against the windows.
MARGIN = 16
# The share of pictures at each factor. The rest get any factor from 1.2 to 3.6.
FACTORS = {1.0: 0.30, 2.0: 0.42, 4.0: 0.13, 3.0: 0.07, 1.5: 0.03}


class Damage:
    """Made from `[batch, DRAWS]`, for square pictures. Only the noise differs between calls."""

    def __init__(self, draws: Tensor, side: int) -> None:
        factor, any_factor, self.filter, self.width, offset, top, left, *rest = draws.T[:, :, None, None, None]
        self.noisy, self.noise, self.grey, self.banded, self.levels, *rest = rest
        self.compressed, self.quality, self.chroma, self.elsewhere, self.enlarger, self.again = rest
        self.factor, below = 1.2 + 2.4 * any_factor.square(), 0.0
        for usual, share in FACTORS.items():
            self.factor = torch.where((factor >= below) & (factor < below + share), usual, self.factor)
            below += share
        self.reduces = self.factor > 1
        # Most pictures were never cropped, and their grids of samples and of blocks start at the corner.
        cropped = [(MARGIN * self.factor * share).floor() / self.factor for share in (top, left)]
        self.corner = [samples * (offset < 0.15) for samples in cropped]
        self.pixels = torch.arange(side, device=draws.device)
        self.samples = torch.arange(side + MARGIN, device=draws.device)

    def capture(self, pictures: Tensor) -> Tensor:
        """The canvas: reduced or blurred, with noise and banding, in 8 bits."""
        canvas = filters.apply(pictures, *map(self._reduction, self.corner))
        noise = torch.randn_like(canvas)
        noise = torch.where(self.grey < 0.4, noise[:, :1], noise)
        # Half of the noise is a sensor's, which is stronger in the shadows.
        noise = noise * torch.where(self.grey % 0.2 < 0.1, 1.4 - canvas, 1)
        canvas = canvas + noise * (self.noisy < 0.1) * (1.5 + 14 * self.noise.square()) / 255
        levels = torch.where(self.banded < 0.05, (24 + 64 * self.levels).round(), 255)
        return filters.eight_bits((canvas * levels).round() / levels)

    def compress(self, canvas: Tensor) -> Tensor:
        """Saves some of the pictures as JPEGs. Those that were reduced were mostly saved with more care."""
        share = torch.where(self.reduces, 0.42 - 0.05 * (self.factor - 2), 0.62)
        quality = torch.where(self.reduces, 30 + 65 * self.quality, 12 + 80 * self.quality**1.4).round()
        return torch.where(self.compressed < share, jpeg.compress(canvas, quality, self.chroma < 0.85), canvas)

    def enlarge(self, canvas: Tensor) -> Tensor:
        """Mostly as `--upscale` does. Other programs have other filters, and save the result."""
        pictures = filters.apply(canvas, *map(self._enlargement, self.corner)).clamp(0, 1)
        elsewhere = self.reduces & (self.elsewhere < 0.2)
        saved = jpeg.compress(pictures, (60 + 140 * self.again).clamp(max=95).round(), self.chroma < 0.85)
        return torch.where(elsewhere, torch.where(self.again < 0.25, saved, filters.eight_bits(pictures)), pictures)

    def _reduction(self, corner: Tensor) -> Tensor:
        """`[batch, 1, sample, pixel]`, for one axis. Samples beyond the picture repeat its edge."""
        edge = (self.factor - 1) / 2
        centres = ((self.samples[:, None] - corner) * self.factor + edge).clamp(edge, len(self.pixels) - 1 - edge)
        distance = (self.pixels - centres) / self.factor
        # Below 1 the filter lets aliasing through, and above 1 it blurs.
        width = torch.where(self.filter < 0.18, 0.55 + self.width, 1)
        reducing = torch.where(self.filter < 0.93, filters.cubic(distance / width), filters.lanczos(distance))
        blurring = filters.gaussian(distance, torch.where(self.filter < 0.08, 0.55 + self.width, 0.1))
        return filters.normalised(torch.where(self.reduces, reducing, blurring))

    def _enlargement(self, corner: Tensor) -> Tensor:
        """`[batch, 1, pixel, sample]`, for one axis."""
        distance = self.samples - ((self.pixels[:, None] + 0.5) / self.factor - 0.5 + corner)
        other = torch.where(self.enlarger < 0.5, filters.tent(distance), filters.lanczos(distance))
        other = torch.where(self.enlarger < 0.9, other, filters.gaussian(distance, 0.15))
        taps = torch.where((self.elsewhere < 0.14) & self.reduces, other, filters.cubic(distance))
        return filters.normalised(taps)


def regrade(pictures: Tensor) -> Tensor:
    """Varies hue, saturation and exposure, so that few photographs cover many colours."""
    order, saturation, gamma, gain, varies = torch.rand(5, len(pictures), 1, 1, 1, device=pictures.device)
    varied = torch.where(order < 0.3, pictures.flip(1), torch.where(order < 0.6, pictures.roll(1, 1), pictures))
    varied = torch.lerp(varied.mean(1, keepdim=True), varied, 0.7 + 0.8 * saturation).clamp(0, 1)
    varied = torch.clamp(varied ** (0.7 + 0.5 * gamma) * (0.9 + 0.25 * gain), 0, 1)
    return torch.where(varies < 0.6, varied, pictures)


def for_clips(draws: Tensor, is_aliased: Tensor) -> Tensor:
    """Skews the draws: most clips keep their size, and a renderer's frames are not compressed.

    Fewer are blurred or noisy, since behind an encoder neither can be told from the scene's own softness and texture.
    """
    draws = draws.clone()
    draws[:, FACTOR_DRAW] **= 4
    draws[:, FILTER_DRAW] **= 0.6
    draws[:, NOISY_DRAW] **= 0.6
    draws[:, COMPRESSED_DRAW] = draws[:, COMPRESSED_DRAW] ** 0.5 + is_aliased
    return draws


def for_beginners(draws: Tensor) -> Tensor:
    """Skews the draws: every picture is reduced, most by 2, and few are compressed."""
    draws = draws.clone()
    draws[:, FACTOR_DRAW] = FACTORS[1.0] + (FACTORS[2.0] + FACTORS[4.0]) * draws[:, FACTOR_DRAW]
    draws[:, COMPRESSED_DRAW] **= 0.4
    return draws
