"""Lanes and composition, as in docs/frame.md. Pictures are `[batch, channel, y, x]`, display-encoded, from 0 to 1."""

import torch
from torch import Tensor

from .weights import BLEND_SCALE


def lanes(colour: Tensor, history: Tensor, tone: Tensor, structure: Tensor, auto: Tensor) -> Tensor:
    """The network's input. Noise and style are left at 0, since the first block does not read them."""
    zero = torch.zeros_like(colour[:, :1])
    centred = (torch.cat([colour, history], 1).half() - 0.5) * 0.125
    auto_structure = torch.where(auto, structure, -1) + zero
    controls = [tone + zero, torch.where(auto, 1, structure) + zero, auto_structure, auto_structure]
    planes = torch.cat([zero, zero, zero, zero + 1, centred.float(), zero, *controls, zero], 1)
    return planes.permute(0, 2, 3, 1).contiguous()


def compose(colour: Tensor, head: Tensor) -> tuple[Tensor, Tensor]:
    """The picture before it is clamped and blended with history, and the logit of that blend."""
    planes = head.permute(0, 3, 1, 2).contiguous()
    return colour + planes[:, :3] / 4, planes[:, 3:]


def blend(picture: Tensor, logit: Tensor, history: Tensor, has_history: Tensor) -> Tensor:
    """The picture that is kept."""
    return torch.lerp(picture, history, torch.sigmoid(logit) * BLEND_SCALE * has_history)
