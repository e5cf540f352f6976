"""The loop that trains either stage. A step plays a few frames of several reels, and keeps their histories."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..files import InputError
from .denoiser import Denoiser
from .lessons import joined
from .pixels import luminance
from .soap import Soap
from .tracer import SIDE
from .upscaler import Upscaler
from .worlds import Random

WARM_UP_STEPS = 60
# The rate falls to 0 over this last share of the time.
FALLING = 0.6
# How often a reel begins with another's history, as after a cut that nobody announced.
SILENT_CUTS = 0.05
COARSE_SIDE, COARSE_WEIGHT = 6, 0.4
SECONDS_BETWEEN_SAVES = 60
MOST_DROPPED = 20


@dataclass(frozen=True)
class Recipe:
    """How long, and how fast."""

    seconds: float
    batch: int
    # The frames of each reel in a step. A frame's gradient reaches the earlier ones through history.
    frames: int
    rate: float


def loss_of(colour: Tensor, truth: Tensor) -> Tensor:
    """The squared error of linear light, weighed by how much of it a display shows. Frames count by its logarithm.

    An error of tone-mapped values would darken noisy places. So would a weight that followed the truth's own noise.
    """
    level = (colour.detach().clamp(min=0) + F.avg_pool2d(truth, 5, 1, 2, count_include_pad=False)) / 2
    level = (level + luminance(level)) / 2
    error = (colour - truth) * ((level + 0.01) * (1 + level)).rsqrt()
    # Edges would drown out the blotches on smooth surfaces, which the eye sees as flicker.
    coarse = F.avg_pool2d(error, COARSE_SIDE, 2)
    fine_loss = (error.square().mean((1, 2, 3)) + 1e-3).log()
    coarse_loss = (coarse.square().mean((1, 2, 3)) + 3e-5).log()
    return (fine_loss + COARSE_WEIGHT * coarse_loss).mean()


class _Player:
    """Plays several reels side by side, and replaces each as it ends."""

    def __init__(self, next_reel: Callable[[], list[tuple[Any, Tensor]]], histories: Tensor, random: Random) -> None:
        self._next_reel, self._random = next_reel, random
        self._playing: list[list[tuple[Any, Tensor]]] = [[] for _ in histories]
        self.histories = histories

    def loss_of_next_frames(self, stage: Denoiser | Upscaler) -> Tensor:
        """Runs a frame of each reel."""
        keeps_history = [bool(lessons) or self._random.random() < SILENT_CUTS for lessons in self._playing]
        for lessons in self._playing:
            if not lessons:
                lessons += self._next_reel()
        shots, truths = zip(*(lessons.pop(0) for lessons in self._playing), strict=True)
        kept = self.histories * self.histories.new_tensor(keeps_history).view(-1, 1, 1, 1)
        colour, self.histories = stage.run(joined(list(shots)), kept)
        return loss_of(colour, torch.cat(truths))


def train(
    stage: Denoiser | Upscaler,
    history: int,
    next_reel: Callable[[], list[tuple[Any, Tensor]]],
    recipe: Recipe,
    random: Random,
    output: Path,
) -> None:
    """Trains a stage whose history has this many channels, and writes its weights every minute and at the end."""
    optimisers = [Soap(convolution) for convolution in stage.convolutions]
    histories = torch.zeros(recipe.batch, history, SIDE, SIDE, device=next(stage.parameters()).device)
    player = _Player(next_reel, histories, random)
    started = saved = time.monotonic()
    losses: list[float] = []
    steps = dropped = 0
    while (left := 1 - (time.monotonic() - started) / recipe.seconds) > 0:
        loss = torch.stack([player.loss_of_next_frames(stage) for _ in range(recipe.frames)]).mean()
        stage.zero_grad()
        loss.backward()
        player.histories = player.histories.detach()
        # Only the gradient's direction counts, so that no firefly can throw the weights far.
        if not torch.nn.utils.clip_grad_norm_(stage.parameters(), 1e-4).isfinite():
            dropped += 1
            if dropped > MOST_DROPPED:
                raise InputError(f"the gradients keep overflowing; start from {output} with a lower --rate")
            player.histories.zero_()
            continue
        steps += 1
        for optimiser in optimisers:
            optimiser.step(recipe.rate * min(steps / WARM_UP_STEPS, left / FALLING, 1))
        losses.append(loss.item())
        if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
            saved = time.monotonic()
            stage.write(output)
            print(f"{saved - started:5.0f} s, {steps} steps, loss {sum(losses) / len(losses):.3f}", flush=True)
            losses.clear()
    stage.write(output)
