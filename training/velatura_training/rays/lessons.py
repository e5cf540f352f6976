"""What each stage is shown of a reel, frame by frame, and what it should answer."""

from dataclasses import fields
from typing import TypeVar

import torch
from torch import Tensor

from . import denoiser, tracer, upscaler
from .reels import Reel

Shot = TypeVar("Shot", denoiser.Shot, upscaler.Shot)


def joined(shots: list[Shot]) -> Shot:
    """One batch."""
    kind = type(shots[0])
    return kind(*(torch.cat([getattr(shot, field.name) for shot in shots]) for field in fields(kind)))


def _each(values: Tensor | float, like: Tensor) -> Tensor:
    return torch.as_tensor(values).to(like).view(1, -1, 1, 1)


def for_denoiser(reel: Reel) -> list[tuple[denoiser.Shot, Tensor]]:
    """Each frame, with its truth."""
    lessons = []
    for number, frame in enumerate(reel.frames.split(1)):
        change = reel.jitter[max(number - 1, 0)] - reel.jitter[number]
        known = [_each(value, frame) for value in (change, reel.jitter.any(), reel.key_error)]
        lessons.append((denoiser.Shot(frame, *known), reel.truth[number, None]))
    return lessons


@torch.no_grad()
def denoised(reel: Reel, stage: denoiser.Denoiser) -> Tensor:
    """The colours of all its frames."""
    history = reel.frames.new_zeros(1, denoiser.HISTORY, *reel.frames.shape[2:])
    colours = []
    for shot, _ in for_denoiser(reel):
        colour, history = stage.run(shot, history)
        colours.append(colour.clamp(min=0))
    return torch.cat(colours)


def for_upscaler(reel: Reel, colours: Tensor) -> list[tuple[upscaler.Shot, Tensor]]:
    """Each frame with these colours, and its truth."""
    lessons = []
    for number, frame in enumerate(reel.frames.split(1)):
        jitter = reel.jitter[number] - reel.origin[number]
        known = [_each(value, frame) for value in (jitter, reel.ratio, reel.jitter.any(), reel.key_error)]
        images = colours[number, None], frame[:, tracer.MOTION[:2]], denoiser.distance_of(frame)
        lessons.append((upscaler.Shot(*images, *known), reel.output[number, None]))
    return lessons
