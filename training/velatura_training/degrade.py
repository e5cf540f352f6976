"""Makes a photograph look rendered, and says what each setting of the controls should make of that."""

from typing import NamedTuple

import torch
from torch import Tensor

from . import filters
from .wiring import strength

# The uniform draws that fix how one picture is degraded.
DRAWS = 12
# The kinds of softening, each with the upper end of its range in the first draw.
KINDS = {"blurred": 0.35, "upscaled": 0.70, "jagged": 0.87, "sharp": 1.0}


class Example(NamedTuple):
    """The same pictures as rendered, with their detail back, and with their local contrast back too."""

    rendered: Tensor
    detailed: Tensor
    photograph: Tensor


def degrade(photograph: Tensor, draws: Tensor) -> Example:
    """Degrades square pictures by `draws`, `[batch, DRAWS]`. Only the sampling grid and noise differ between calls."""
    kind, amount, variant, contrast, *rest = draws.T[:, :, None, None, None]
    flattens, flat_width, flat_contrast, flat_share, bands, levels, noisy, noise = rest
    local = filters.blur(filters.texture(filters.luma(photograph), 5.0, 0.12), 1.0)
    detailed = (photograph - (0.2 + 0.25 * contrast) * local).clamp(0, 1)

    texture = filters.texture(detailed, 0.8 + flat_width, 0.015 + 0.035 * flat_contrast)
    picture = detailed - (flattens < 0.5) * (0.3 + 0.5 * flat_share) * texture
    down, across = (_softening(picture, kind, amount, variant) for _ in range(2))
    picture = filters.apply(picture, down, across) + (noisy < 0.1) * noise * (2 / 255) * torch.randn_like(picture)
    steps = torch.where(bands < 0.12, (31 + 64 * levels).round(), 255)
    return Example(eight_bits((picture * steps).round() / steps), detailed, photograph)


def _softening(like: Tensor, kind: Tensor, amount: Tensor, variant: Tensor) -> Tensor:
    """One axis of a blur, or of rendering on a coarser grid and enlarging it."""
    blurred, upscaled, jagged = (kind < KINDS[name] for name in ("blurred", "upscaled", "jagged"))
    blur = filters.gaussian(filters.distances(like), torch.where(blurred, 0.5 + amount, 0.1))

    pixels = torch.arange(like.shape[-1], device=like.device)
    pitch = 1.2 + amount * torch.where(upscaled, 1.1, 0.8)
    samples = (pixels[:, None] - torch.rand_like(pitch)) * pitch
    shrink = filters.gaussian(pixels - samples, torch.where(upscaled, 0.36 * pitch, 0.3))
    distance = (pixels - samples).mT / pitch
    smooth = torch.where(variant < 0.65, (1 - distance.abs()).clamp(min=0), filters.cubic(distance))
    stepped = filters.gaussian(distance, 0.12 + 0.25 * variant)
    enlarge = torch.where(upscaled, filters.normalised(smooth), stepped)
    return torch.where(jagged & ~blurred, enlarge @ shrink, blur)


def paired(before: Tensor, after: Tensor) -> Example:
    """Splits a given edit into a fine part, for structure, and a broad one, for tone."""
    return Example(before.clamp(0, 1), after - filters.blur(after - before, 4.0), after)


def eight_bits(pictures: Tensor) -> Tensor:
    """Pictures as an ordinary file holds them."""
    return (pictures.clamp(0, 1) * 255).round() / 255


def target(example: Example, tone: Tensor, structure: Tensor) -> Tensor:
    """The wanted result. Structure restores up to 1, sharpens the restored picture above it, and softens below 0."""
    rendered, detailed, photograph = example
    amount = strength(structure)
    base = torch.lerp(rendered, detailed, amount.clamp(0, 1))
    source = torch.where(amount > 0, detailed, rendered)
    beyond = (amount - 1).clamp(min=0) + 1.5 * amount.clamp(max=0)
    fine = source - filters.blur(source, 1.0)
    # Limiting the extra sharpening keeps halos off strong edges.
    fine = torch.where(amount > 0, 0.06 * torch.tanh(fine / 0.06), fine)
    return (base + beyond * fine + strength(tone) * (photograph - detailed)).clamp(0, 1)
