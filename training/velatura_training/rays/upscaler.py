"""The twin of the crate's learned upscaler.

At the output's size, the network weighs the 3x3 nearest samples, their cubic interpolation, and history.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from . import pixels
from .network import Layer, Network
from .pixels import gate, luminance, squash, tone

FEATURES = 20
LAYERS = [
    Layer((0,), 1, 16),
    Layer((1,), 3, 16),
    Layer((2,), 2, 24),
    Layer((3,), 3, 24),
    Layer((2, 4), 1, 16),
    # Eight for the outer samples, the focus, the cubic's share, history's trust, and the gate of its clamp.
    Layer((5, 0), 1, 12),
]

# The channels of history.
COLOUR, MOTION, FRAMES, DEPTH = slice(0, 3), slice(3, 5), slice(5, 6), slice(6, 7)
HISTORY = 7
# A pixel moves as the nearest thing among the samples within this distance on each axis.
MOTION_REACH = 0.8


@dataclass(frozen=True)
class Shot:
    """A batch of frames at render size, with what is known of each as `[batch, value, 1, 1]`."""

    colour: Tensor
    # In render pixels.
    motion: Tensor
    distance: Tensor
    jitter: Tensor
    ratio: Tensor
    is_jittered: Tensor
    key_error: Tensor


def _steer(
    samples: Tensor, squares: Tensor, given: tuple[Tensor, ...], frames: Tensor, steering: Tensor
) -> tuple[Tensor, Tensor]:
    """The colour, and the new frame's share of it. `squares` holds the samples' square distances in output pixels."""
    cubic, lowest, highest, old = given
    before, after, focus, sharpness, trust, unclamped = steering.split([4, 4, 1, 1, 1, 1], 1)
    logits = torch.cat([before, torch.zeros_like(focus), after], 1).clamp(-12, 12).transpose(0, 1)[:, :, None]
    weights = (logits - 2 * focus.clamp(-4, 3).exp() * squares).softmax(0)
    new = (samples * weights).sum(0).lerp(cubic, 0.3 + sharpness).clamp(lowest, highest)
    blend = pixels.blend_of(frames, trust)
    return old.clamp(lowest, highest).lerp(old, gate(unclamped)).lerp(new, blend), blend


class Upscaler(Network):
    """History has the output's size, and is all 0 where there is none."""

    def __init__(self) -> None:
        super().__init__(FEATURES, LAYERS)

    def run(self, shot: Shot, history: Tensor) -> tuple[Tensor, Tensor]:
        """The colour, and the next history. Only history's colour passes a gradient, and not into the features."""
        centres = pixels.centres(history)
        place = (centres + 0.5) / shot.ratio - 0.5 - shot.jitter
        middle = (place + 0.5).floor()
        taps = pixels.square_from(torch.cat([shot.colour, shot.motion, shot.distance], 1), middle - 1, 3)
        samples, motions, distances = taps.split([3, 2, 1], 2)
        steps = centres.new_tensor([[x, y] for y in (-1, 0, 1) for x in (-1, 0, 1)]).view(9, 1, 2, 1, 1)
        offsets = middle + steps - place
        is_near = offsets.abs().amax(2, keepdim=True) <= MOTION_REACH
        distance, nearest = torch.where(is_near, distances, torch.inf).min(0)
        motions = motions * shot.ratio
        motion = motions.gather(0, nearest.expand(1, -1, 2, -1, -1))[0]
        depth = distance.clamp(min=1e-9).log2()
        lowest, highest = samples.amin(0), samples.amax(0)
        cubic = pixels.resample(shot.colour, place, pixels.catmull_rom).clamp(lowest, highest)

        before = centres + motion
        track = pixels.square_from(history.detach(), (before + 0.5).floor(), 1)[0]
        frames = track[:, FRAMES] * pixels.is_inside(before, history)
        has_history = frames > 0
        old = pixels.resample(history[:, COLOUR], before, pixels.crisp_lagrange).clamp(min=0).where(has_history, cubic)

        key = pixels.key_of(shot.colour) * shot.key_error
        level = tone(luminance(cubic) / key)
        between = before - before.floor()
        features = [
            tone(cubic / key),
            shot.is_jittered.expand_as(level),
            6 * (tone(old / key) - tone(cubic / key)),
            2 * (frames + 1).rsqrt() - 1,
            *(4 * (tone(luminance(colour) / key) - level) for colour in (samples[4], lowest, highest)),
            squash((motions - motion).abs().amax((0, 2))[:, None]),
            2 * (place - middle),
            (shot.ratio.mean(1, keepdim=True) - 1).expand_as(level),
            3 * (between * (1 - between)).sum(1, keepdim=True),
            squash(pixels.length(track[:, MOTION] - motion)) * has_history,
            squash(5 * (track[:, DEPTH] - depth)) * has_history,
            squash(pixels.length(motion)),
            6 * pixels.length(tone(old / key) - tone(old.clamp(lowest, highest) / key)),
        ]
        squares = (offsets * shot.ratio).square().sum(2, keepdim=True)
        given = cubic, lowest, highest, pixels.with_gradient(old, history[:, COLOUR], before).where(has_history, cubic)
        colour, blend = _steer(samples.contiguous(), squares, given, frames, self(torch.cat(features, 1)))
        return colour, torch.cat([colour, motion, pixels.frames_after(frames, blend.detach()), depth], 1)
