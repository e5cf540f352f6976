"""The twin of the crate's learned denoiser.

It carries three signals: reflected colour, albedo, and the residual that has no albedo. They are blended with history
and blurred four times, all by the same weights. The light is the ratio of the first two at the end. The albedo and
the residual that it is put together with are taken from earlier, and sharper, steps.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from . import pixels, tracer
from .blur import blur
from .network import Layer, Network
from .pixels import SKY, gate, luminance, squash, tone

FEATURES = 28
STEPS = (1, 2, 4, 8)
LAYERS = [
    Layer((0,), 1, 16),
    Layer((1,), 3, 16),
    Layer((2,), 2, 24),
    Layer((3,), 3, 24),
    Layer((4,), 2, 40),
    Layer((5,), 3, 40),
    Layer((6,), 2, 48),
    Layer((7,), 3, 48),
    Layer((6, 8), 1, 40),
    Layer((9,), 3, 40),
    Layer((4, 10), 1, 24),
    Layer((11,), 3, 24),
    Layer((2, 12), 1, 16),
    Layer((13,), 3, 16),
    # Four for each blur's likeness, two for each blur's strengths, history's trust, and three gates.
    Layer((14, 0), 1, 28),
]

# The channels of history. The first three are the signals.
REFLECTED, ALBEDO, RESIDUAL = slice(0, 3), slice(3, 6), slice(6, 9)
SIGNALS, RMS, LIGHT, FRAMES, NEARNESS = slice(0, 9), slice(9, 10), slice(10, 13), slice(13, 14), slice(14, 15)
HISTORY = 15


@dataclass(frozen=True)
class Shot:
    """A batch of frames, with what is known of each as `[batch, value, 1, 1]`."""

    # As the tracer gives them.
    frame: Tensor
    # Previous minus current.
    jitter_change: Tensor
    is_jittered: Tensor
    # What the key is multiplied by. Training varies it, since a crop's key is not that of the picture around it.
    key_error: Tensor


def distance_of(frame: Tensor) -> Tensor:
    """Along the view."""
    return torch.where(frame[:, tracer.DEPTH] > 0, frame[:, tracer.DEPTH], SKY)


def _prepare(frame: Tensor) -> tuple[Tensor, Tensor]:
    """The signals, and the guides: normal, share of specular, and roughness."""
    normal = frame[:, tracer.NORMAL]
    is_surface = (frame[:, tracer.DEPTH] > 0) & (normal.abs().sum(1, keepdim=True) > 0.02)
    specular = frame[:, tracer.SPECULAR].clamp(0, 1) * is_surface
    albedo = (frame[:, tracer.DIFFUSE].clamp(0, 1) * is_surface + specular).clamp(max=1)
    colour = frame[:, tracer.COLOUR]
    reflected = (colour - frame[:, tracer.EMISSION]).clamp(min=0) * (albedo > 0)
    unit = normal / pixels.length(normal).clamp(min=1e-6)
    guides = torch.cat([unit, luminance(specular) / (luminance(albedo) + 1e-6), frame[:, tracer.ROUGHNESS]], 1)
    return torch.cat([reflected, albedo, colour - reflected], 1), guides * is_surface


def _reproject(history: Tensor, shot: Shot) -> tuple[Tensor, Tensor]:
    """All of history, without a gradient, and its signals with one."""
    moved = pixels.centres(history) + shot.frame[:, tracer.MOTION[:2]]
    place = moved - shot.jitter_change
    soft = pixels.resample(history, place, pixels.tent)
    sharp = pixels.resample(history[:, : LIGHT.stop], place, pixels.catmull_rom)
    # The cubic's negative lobes must not bring an albedo, which is divided by, near 0.
    is_safe = (sharp[:, ALBEDO] >= 0.5 * soft[:, ALBEDO]).all(1, keepdim=True)
    past = torch.cat([torch.where(is_safe, sharp, soft[:, : LIGHT.stop]), soft[:, LIGHT.stop :]], 1)
    is_inside = pixels.is_inside(moved, history)
    return past * is_inside, pixels.with_gradient(past[:, SIGNALS], history[:, SIGNALS], place) * is_inside


def _light(signals: Tensor) -> Tensor:
    return signals[:, REFLECTED].clamp(min=0) / (signals[:, ALBEDO] + 1e-4)


def _features(now: Tensor, guides: Tensor, past: Tensor, shot: Shot) -> Tensor:
    key = pixels.key_of(now) * shot.key_error
    has_history = past[:, FRAMES] > 0
    blend = 1 / (1 + past[:, FRAMES])
    mean = past[:, SIGNALS].lerp(now, blend)
    old = torch.where(has_history, past[:, SIGNALS], now)
    light, mean_light = 0.4 * _light(now) / key, 0.4 * _light(mean) / key
    old_light = torch.where(has_history, 0.4 * past[:, LIGHT].clamp(min=0) / key, mean_light)
    rms = past[:, RMS].square().lerp(luminance(now).square(), blend).sqrt()
    residual, old_residual = (tone(luminance(signals[:, RESIDUAL]) / key) for signals in (now, old))
    albedo, old_albedo = now[:, ALBEDO].sqrt(), old[:, ALBEDO].clamp(min=0).sqrt()

    distance = distance_of(shot.frame)
    motion = shot.frame[:, tracer.MOTION]
    depth = distance.clamp(min=1e-9).log2()
    around = F.pad(depth, (1, 1, 1, 1), "replicate")
    ridge = around[..., 1:-1, 2:] + around[..., 1:-1, :-2] + around[..., 2:, 1:-1] + around[..., :-2, 1:-1] - 4 * depth
    features = [
        tone(light),
        shot.is_jittered.expand_as(blend),
        tone(mean_light),
        2 * blend.sqrt() - 1,
        tone(old_light),
        squash(20 * (past[:, NEARNESS] * (distance + motion[:, 2:]) - 1)) * has_history,
        3 * albedo - 1.5,
        3 * pixels.length(albedo - old_albedo),
        guides,
        residual,
        2 * (old_residual - residual),
        4 * (tone(rms / key) - tone(luminance(mean) / key)),
        (depth - pixels.metered(depth, distance < SKY)).clamp(-3, 3),
        squash(20 * ridge),
        squash(pixels.length(motion[:, :2])),
        2 * squash(0.5 * luminance(light - old_light) / (luminance(old_light) + 0.1)),
    ]
    return torch.cat(features, 1)


def _steer(now: Tensor, old: Tensor, frames: Tensor, steering: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The colour, the light, the signals blended with history, and that blend."""
    likenesses, strengths, trust, gates = steering.split([16, 8, 1, 3], 1)
    blend = pixels.blend_of(frames, trust)
    steps = [old.lerp(now, blend)]
    for step, likeness, strength in zip(STEPS, likenesses.split(4, 1), strengths.split(2, 1), strict=True):
        steps.append(blur(steps[-1] if step <= 2 else steps[-1][:, : ALBEDO.stop], likeness, strength, step))
    light = _light(steps[-1])
    is_near_a_surface = F.max_pool2d(now[:, ALBEDO].amax(1, keepdim=True), 3, 1, 1) > 0
    in_time, in_space, wider = (gate(gates - 1.5) * is_near_a_surface).split(1, 1)
    new, blended, once, twice = (signals[:, ALBEDO.start :] for signals in (now, *steps[:3]))
    albedo, residual = new.lerp(blended, in_time).lerp(once.lerp(twice, wider), in_space).split(3, 1)
    return light * albedo + residual, light, steps[0], blend


class Denoiser(Network):
    """History is all 0 where there is none."""

    def __init__(self) -> None:
        super().__init__(FEATURES, LAYERS)

    def run(self, shot: Shot, history: Tensor) -> tuple[Tensor, Tensor]:
        """The colour, and the next history. Only history's signals pass a gradient, and not into the features."""
        now, guides = _prepare(shot.frame)
        past, old = _reproject(history, shot)
        steering = self(_features(now, guides, past, shot))
        colour, light, blended, blend = _steer(now, old, past[:, FRAMES], steering)
        with torch.no_grad():
            rms = past[:, RMS].square().lerp(luminance(now).square(), blend).sqrt()
            frames = pixels.frames_after(past[:, FRAMES], blend)
            rest = torch.cat([rms, light, frames, 1 / distance_of(shot.frame)], 1)
        return colour, torch.cat([blended, rest], 1)
