"""Random settings of the controls, and the picture that each setting asks for."""

from typing import NamedTuple

import torch
from torch import Tensor

from . import filters
from .wiring import strength

# The uniform draws that fix one picture's settings.
DRAWS = 10
FAITHFUL = 0.5
# At tone 1, this share of a picture's local contrast is added again.
CONTRAST = 0.3
GRAIN = 0.8


class Settings(NamedTuple):
    """Tone and structure for each pixel, and auto mask for each picture."""

    tone: Tensor
    structure: Tensor
    auto: Tensor


def draw(draws: Tensor, natural: Tensor, side: int) -> Settings:
    """From `[batch, DRAWS]`. Structure is above faithful where `natural`, and at most faithful elsewhere."""
    kind, amount, tone_kind, tone_amount, auto, masked, slant, softness, level, which = draws.T[:, :, None, None, None]
    above = _choose(kind, {0.68: 1, 0.8: 0.5 + 0.5 * amount, 0.98: 1 + 3 * amount.square()}, 4 + 26 * amount)
    below = _choose(kind, {0.84: FAITHFUL, 0.91: 0, 0.97: 0.5 * amount}, -3 * amount)
    structure = torch.where(natural.view(-1, 1, 1, 1), above, below)
    tone = _choose(tone_kind, {0.58: 0, 0.85: 1, 0.93: 2 * tone_amount}, 8 * tone_amount - 3)

    axis = torch.linspace(-1, 1, side, device=draws.device)
    across = torch.cos(44 * slant) * axis[:, None] + torch.sin(44 * slant) * axis + slant - 0.5
    mask = (across / (softness**4 + 1e-4)).clamp(0, 1).maximum(2 * level - 1)
    mask = torch.where(masked < 0.1, mask, 1)
    tone = tone * torch.where(which < 0.8, mask, 1)
    return Settings(tone, structure * torch.where(which > 0.1, mask, 1), (auto < 0.2) & (structure >= 0))


def _choose(draw: Tensor, below: dict[float, Tensor | float], otherwise: Tensor) -> Tensor:
    """The value under the first bound that exceeds the draw."""
    for bound, value in reversed(below.items()):
        otherwise = torch.where(draw < bound, value, otherwise)
    return otherwise


def texture_amount(structure: Tensor) -> Tensor:
    """How much plausible texture counts beside fidelity: 0 up to faithful, 1 at 1, and 2 from 4 up."""
    return (structure / FAITHFUL - 1).clamp(0, 1) * strength(structure)


def wanted(damaged: Tensor, truth: Tensor, settings: Settings) -> Tensor:
    """Structure restores up to faithful, strengthens fine detail above 1, and softens below 0."""
    restored = torch.lerp(damaged, truth, (settings.structure / FAITHFUL).clamp(0, 1))
    contrast = filters.blur(filters.texture(filters.luma(restored), 5.0, 0.07), 1.5)
    return (_with_detail(restored, settings) + strength(settings.tone) * CONTRAST * contrast).clamp(0, 1)


def grain(damaged: Tensor, truth: Tensor, structure: Tensor) -> Tensor:
    """How much noise should show: as much as the fine texture that was lost, but for edges and faint grain."""
    lost = filters.texture(filters.luma(truth), 1.2, 0.06) - filters.texture(filters.luma(damaged), 1.2, 0.06)
    # A mean of roots gives little weight to the few large values along an edge.
    typical = filters.blur(lost.abs().sqrt(), 2.5).square()
    return GRAIN * (typical - 0.7 / 255).clamp(min=0) * texture_amount(structure)


def wanted_of_pair(before: Tensor, after: Tensor, settings: Settings) -> Tensor:
    """Structure makes the fine part of a given edit, and tone the broad part."""
    broad = filters.blur(after - before, 4.0)
    restored = torch.lerp(before, after - broad, (settings.structure / FAITHFUL).clamp(0, 1))
    return (_with_detail(restored, settings) + strength(settings.tone) * broad).clamp(0, 1)


def _with_detail(pictures: Tensor, settings: Settings) -> Tensor:
    amount = strength(settings.structure)
    softening = 1.5 * amount.clamp(max=0) * (pictures - filters.blur(pictures, 1.0))
    # Strong edges are not in the texture, so they get no halo.
    return pictures + softening + 1.5 * (amount - 1).clamp(min=0) * filters.texture(filters.luma(pictures), 1.2, 0.06)
