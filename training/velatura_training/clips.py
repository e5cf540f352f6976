"""An endless stream of batches. Some places in a batch hold stills, the others clips that pan, a frame a step."""

from typing import NamedTuple

import torch
from torch import Tensor

from . import degrade, filters, frame
from .pictures import Atlas

# Filters are wrong near the edge of a crop, so this much is cut off afterwards.
MARGIN = 12
STILL_SHARE = 0.625
DRAWS = (Atlas.DRAWS, degrade.DRAWS, 4, 12)


class Batch(NamedTuple):
    """One frame for each place in the batch. Masks have one channel."""

    lanes: Tensor
    colour: Tensor
    target: Tensor
    history: Tensor
    has_history: Tensor
    # Where the history shows something else, and where it shows this scene.
    stale: Tensor
    sound: Tensor
    # The previous frame's error, moved like the history.
    last_error: Tensor


class Clips:
    """Its state changes in place, so that a CUDA graph can replay it."""

    def __init__(self, atlas: Atlas, batch: int) -> None:
        device, side = atlas.pixels.device, atlas.side - 2 * MARGIN
        self.atlas = atlas
        self.draws = torch.rand(batch, sum(DRAWS), device=device)
        self.pan = torch.zeros(batch, 2, device=device)
        self.memory = torch.zeros(batch, 6, side, side, device=device)
        self.moving = torch.arange(batch, device=device)[:, None] >= STILL_SHARE * batch
        self.axis = torch.linspace(-1, 1, atlas.side, device=device)

    def next(self) -> Batch:
        """Advances every clip. `remember` must follow."""
        luck = torch.rand(len(self.draws), 6, device=self.draws.device)
        restarts = ~self.moving | (luck[:, :1] < 0.16)
        self.draws.copy_(torch.where(restarts, torch.rand_like(self.draws), self.draws))
        crop, look, grade, controls = self.draws.split(DRAWS, 1)
        motion = (luck[:, 1:3] - 0.5) * 6 * (crop[:, 5:] % 0.5 > 0.1)
        self.pan.copy_(torch.where(restarts, 0, self.pan + motion))

        pictures = self.atlas.crops(crop, self.pan.floor().long())
        pictures = _move(pictures, self.pan - self.pan.floor())[0].clamp(0, 1)
        if pictures.shape[1] == 6:
            example = degrade.paired(pictures[:, 3:], pictures[:, :3])
        else:
            example = degrade.degrade(_regrade(pictures, grade), look)
        tone, structure, auto = self._controls(controls)
        colour, target = _inner(example.rendered), _inner(degrade.target(example, tone, structure))

        moved, on_screen = _move(self.memory, motion)
        restarts = restarts[..., None, None]
        cuts = (self.moving & (luck[:, 3:4] < 0.7))[..., None, None]
        has_history = on_screen & (~restarts | cuts)
        history, spoiled = self._spoil(moved[:, :3], luck[:, 4:])
        history = torch.where(has_history, history, colour)
        lanes = frame.lanes(colour, history, _inner(tone), _inner(structure), auto)
        stale = has_history & (restarts | spoiled)
        return Batch(lanes, colour, target, history, has_history, stale, has_history & ~stale, moved[:, 3:])

    def remember(self, kept: Tensor, target: Tensor) -> None:
        """Keeps a frame's result as the next one's history."""
        kept = kept.detach().nan_to_num().clamp(0, 1)
        self.memory.copy_(torch.cat([kept, kept - target], 1))

    def _controls(self, draws: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        planes = draws[..., None, None]
        case, masked, auto, smooth = planes[:, :4].split(1, 1)
        kind, value, slant, level = planes[:, 4:].split(2, 1)
        free = torch.where(kind < 0.55, 1.5 * value, torch.where(kind < 0.92, 8 * value - 3, 40 * value - 10))
        free = torch.where(kind < 0.2, 0, torch.where(kind < 0.3, 1, free))
        both = torch.where(case < 0.52, 1, torch.where(case < 0.6, 0, free))
        side = torch.cos(44 * slant) * self.axis[:, None] + torch.sin(44 * slant) * self.axis + slant - 0.5
        mask = torch.lerp(
            (2 * level - 1).clamp(min=0), torch.ones_like(level), (side / smooth**4).nan_to_num().clamp(0, 1)
        )
        tone, structure = (both * torch.where(masked < 0.15, mask, 1)).split(1, 1)
        return tone, structure, (auto < 0.3) & (both[:, 1:] >= 0)

    def _spoil(self, history: Tensor, luck: Tensor) -> tuple[Tensor, Tensor]:
        """Puts a patch of wrong history in some frames: another scene, wrong motion, or changed light."""
        kind, size = luck.T[:, :, None, None, None]
        axis, centre = self.axis[MARGIN:-MARGIN], torch.rand(2, *kind.shape, device=kind.device) - 0.5
        patch = torch.maximum((axis[:, None] - centre[0]).abs(), (axis - centre[1]).abs()) < 0.1 + size.square()
        wrong = torch.where(kind < 0.14, history.roll((3, -4), (2, 3)), history * (0.75 + 0.5 * (centre[0] > 0)))
        wrong = torch.where(kind < 0.07, history.roll(1, 0), wrong)
        patch = patch & (kind < 0.2)
        return torch.where(patch, wrong, history), patch


def _inner(pictures: Tensor) -> Tensor:
    return pictures[..., MARGIN:-MARGIN, MARGIN:-MARGIN]


def _move(pictures: Tensor, by: Tensor) -> tuple[Tensor, Tensor]:
    """Reads each pixel from `by` further down and right, and says where that lies inside the picture."""
    taps = filters.cubic(filters.distances(pictures) - by[:, :, None, None])
    inside = taps.sum(-1, keepdim=True) > 0.5
    down, across = filters.normalised(taps * inside).split(1, 1)
    return filters.apply(pictures, down, across), inside[:, :1] & inside[:, 1:].mT


def _regrade(pictures: Tensor, draws: Tensor) -> Tensor:
    """Varies hue, saturation and exposure, so that few photographs cover many colours."""
    order, saturation, gamma, gain = draws.T[:, :, None, None, None]
    pictures = torch.where(order < 0.2, pictures.flip(1), torch.where(order < 0.4, pictures.roll(1, 1), pictures))
    pictures = torch.lerp(pictures.mean(1, keepdim=True), pictures, 0.8 + 0.6 * saturation).clamp(0, 1)
    return torch.clamp(pictures ** (0.75 + 0.45 * gamma) * (0.9 + 0.2 * gain), 0, 1)
