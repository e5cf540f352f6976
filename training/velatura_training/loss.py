"""What training minimises."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, smooth_l1_loss

from . import controls, filters, frame
from .batches import Batch, Layout
from .discriminator import Discriminator
from .texture import Critic
from .twin import Twin

# Each picture counts by the logarithm of its squared error, as it does in a mean PSNR, down to a floor.
# The floor starts high: otherwise the pictures that need no change hold the network at doing nothing.
FIRST_FLOOR, LAST_FLOOR = 10 / 255, 2.5 / 255
ABSOLUTE_WEIGHT, GHOST_WEIGHT, EXCESS_WEIGHT = 0.15, 0.5, 0.3
# Video has less to gain than a still, so its squared error counts this much more.
CLIP_WEIGHT = 4.0
# This share of a video's squared error is that of what a player shows. The rest is for frames that stay RGB.
PLAYED_SHARE = 0.8
# Error shows most where a picture is flat and needs no change. There it counts as if this were the picture's RMS error.
FLAT_SPREAD = 1 / 255
# The lengths of the critic's and the discriminator's gradients at structure 1, where that of the squared error is 1.
CRITIC_WEIGHT, DISCRIMINATOR_WEIGHT = 32.0, 2.0
# Variation fainter than this, such as the grain of a sky, is not asked for.
FAINTEST = 1 / 255
# Error that repeats with a period, over squares of a side, counts so many times more. The critic would gladly take a
# regular pattern for texture.
PATTERNS = ((8, 32, 8.0), (16, 128, 16.0))
FLICKER_WEIGHT, TEXTURE_FLICKER_WEIGHT = 0.1, 3.0
# A clip that stands still is to come out as it does without history, or it would drift as history feeds on itself.
DRIFT_WEIGHT = 20.0
# History shows something else where the wanted picture, fetched like it, is about this far from the new one.
STALE = 0.04


class Judges(NamedTuple):
    """The two that ask for texture."""

    critic: Critic
    discriminator: Discriminator

    def push(self, pictures: Tensor, truth: Tensor, damaged: Tensor) -> Tensor:
        """Their gradient, in units of the RMS error."""
        wanted = truth - filters.texture(truth, 1.5, FAINTEST)
        # The discriminator is surest in smooth parts, where little is missing.
        missing = filters.blur((pictures.detach() - truth).square().mean(1, keepdim=True), 3.0).sqrt()
        of_critic = _unit(self.critic.push(pictures, wanted))
        of_discriminator = _unit(self.discriminator.push(pictures, wanted, damaged) * missing)
        return CRITIC_WEIGHT * of_critic + DISCRIMINATOR_WEIGHT * of_discriminator


class Loss:
    """It keeps each clip's last frame, in place, so that a CUDA graph can replay it."""

    def __init__(self, twin: Twin, layout: Layout, judges: Judges | None, like: Batch) -> None:
        self.twin, self.layout, self.judges = twin, layout, judges
        # The picture that was kept, and the one that was wanted.
        self.last = like.target[layout.clips].repeat(1, 2, 1, 1)
        # From 0 to 1: how low the floor is, and how much the terms beside the squared error count.
        self.strictness = like.target.new_ones(())

    def __call__(self, values: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss, and the mean RMS error, which is the part worth watching."""
        clips, held = self.layout.clips, self.layout.held
        last, on_screen = frame.fetch(self.last, batch.motion)
        trust = on_screen * batch.trust
        head, excess = self.twin(batch.lanes(last[:, :3], trust), values)

        picture, logit = frame.compose(batch.colour, head)
        # A little of the gradient passes the clamp, or a pixel beyond it could not come back.
        picture = torch.lerp(picture, picture.clamp(0, 1), 0.9)
        stills, moving = picture.split([clips.start, len(last)])
        # This is taken ahead of the blend, which would hide most of one frame's drift.
        drift = moving[held] - stills.detach().flip(0)[held]
        moving = frame.blend(moving, logit[clips], last[:, :3], trust * self.twin.graph.blend_scale)
        kept = torch.cat([stills, moving])
        self.last.copy_(torch.cat([frame.as_kept(moving.detach().nan_to_num()), batch.target[clips]], 1))

        error = kept - batch.target
        # Fresh grain would slide over a moving surface, so a frame with history is to carry that on instead.
        fresh = torch.cat([batch.grain[: clips.start], batch.grain[clips] * (1 - trust)])
        unexplained = error - fresh * batch.noise * self.twin.graph.generates
        square = unexplained.square().mean((1, 2, 3), keepdim=True)
        played = unexplained[clips] - frame.lost_in_video(moving - batch.colour[clips])
        of_clips = torch.lerp(
            square[clips], played.square().mean((1, 2, 3), keepdim=True), PLAYED_SHARE * batch.is_video
        )
        square = torch.cat([square[: clips.start], of_clips])
        floor = FIRST_FLOOR + (LAST_FLOOR - FIRST_FLOOR) * self.strictness
        rms, spread = square.detach().sqrt(), (square.detach() + floor.square()).sqrt()
        relative = square / spread.square() / 2
        total = relative[: clips.start].sum() + CLIP_WEIGHT * relative[clips].sum()

        amount = controls.texture_amount(batch.structure) * (self.judges is not None)
        in_time = _in_time(moving, batch.target[clips], last, amount[clips]) * trust
        others = ABSOLUTE_WEIGHT * _summed_means(_size(unexplained), 1 / spread)
        others = others + _summed_means(in_time, 1 / spread[clips])
        others = others + _summed_means(_size(error) * _flatness(batch), 1 / FLAT_SPREAD)
        others = others + DRIFT_WEIGHT / 2 * _summed_means(drift.square(), spread[clips][held] ** -2)
        total = total + self.strictness * others
        if self.judges:
            natural = self.layout.natural
            for period, side, weight in PATTERNS:
                pattern = _pattern(unexplained[natural], period, side).square()
                total = total + weight / 2 * _summed_means(pattern, spread[natural] ** -2)
            # A held clip gets its texture from its copy.
            amount[clips][held] = 0
            push = self.judges.push(kept[natural], batch.target[natural], batch.colour[natural]) * amount[natural]
            total = total + _summed_means(push * error[natural], (rms / spread.square())[natural])
        return total / len(error) + EXCESS_WEIGHT * excess, rms.mean()


def _unit(gradient: Tensor) -> Tensor:
    """Scaled to an RMS of 1 in each picture."""
    gradient = gradient.nan_to_num(0, 0, 0)
    return gradient * (gradient.square().mean((1, 2, 3), keepdim=True) + 1e-30).rsqrt()


def _flatness(batch: Batch) -> Tensor:
    """1 where the picture is one colour, and the wanted one, for several pixels around; 0 half a level off."""
    change = batch.target - batch.colour
    roughness = batch.colour - batch.colour.roll((1, 1), (2, 3))
    unrest = filters.blur((change.abs() + roughness.abs()).amax(1, keepdim=True), 2.0)
    return (1 - 2 * 255 * unrest).clamp(min=0)


def _summed_means(pictures: Tensor, weights: Tensor | float) -> Tensor:
    return (pictures.mean((1, 2, 3), keepdim=True) * weights).sum()


def _pattern(error: Tensor, period: int, side: int) -> Tensor:
    """The part of the error that repeats in each square of about `side`, less the square's mean."""
    side = math.gcd(side, error.shape[-1])
    tiled: Tensor = (
        error.unflatten(3, (-1, side // period, period)).unflatten(2, (-1, side // period, period)).mean((3, 6))
    )
    return (tiled - tiled.mean((3, 5), keepdim=True)).flatten(4).flatten(2, 3)


def _size(x: Tensor) -> Tensor:
    """The absolute value, rounded off within a level of zero."""
    return smooth_l1_loss(x, torch.zeros_like(x), reduction="none", beta=1 / 255)


def _in_time(kept: Tensor, target: Tensor, last: Tensor, texture_amount: Tensor) -> Tensor:
    """For each pixel: flicker where the history is sound, and the error once more where it is stale."""
    last_kept, last_target = last.split(3, 1)
    change = (target - last_target).abs().amax(1, keepdim=True)
    sound = torch.exp(-(avg_pool2d(change, 3, 1, 1) / STALE).square())
    error = kept - target
    flicker = _size(error - (last_kept - last_target))
    flicker_weight = FLICKER_WEIGHT + TEXTURE_FLICKER_WEIGHT * texture_amount
    return flicker_weight * sound * flicker + GHOST_WEIGHT * (1 - sound) * _size(error)
