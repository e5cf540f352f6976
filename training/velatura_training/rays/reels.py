"""A clip as training plays it: one take, turned, recoloured, and with some of the passes that a user may lack."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from . import pixels
from .tracer import COLOUR, DIFFUSE, EMISSION, MOTION, NORMAL, ROUGHNESS, SIDE, SPECULAR
from .worlds import Random, log_uniform, rotation

# The key at which a clip is displayed, on average.
DISPLAYED_KEY = 0.2


@dataclass
class Reel:
    """Each tensor begins with the frame's number."""

    frames: Tensor
    # What the denoiser should give, and what the upscaler should.
    truth: Tensor
    output: Tensor
    jitter: Tensor
    # Where the output's top left corner lies in the frames.
    origin: Tensor
    ratio: float
    # Whether `output` is `truth` itself.
    shares_truth: bool
    key_error: float


def load(path: Path, random: Random, device: torch.device) -> Reel:
    """One of the many ways to play a clip."""
    clip = load_file(path)
    count = len(clip["jitter"])
    shown = slice(int(random.integers(count - 2)) if random.random() < 0.25 else 0, count)
    frames = clip["takes"][random.integers(len(clip["takes"])), shown].to(device).float()
    reflected, emitted, output, jitter = (
        clip[name][shown].to(device).float() for name in ("reflected", "emitted", "output", "jitter")
    )
    ratio, shares_truth = float(clip["ratio"]), bool(clip["shares_truth"])
    centres = pixels.centres(frames).expand(len(frames), -1, -1, -1)
    places = centres + jitter[:, :, None, None]
    if shares_truth:
        # A sky that is brighter than what it lights makes silhouettes matter.
        sky = log_uniform(random, 1, 8) if random.random() < 0.5 else 1.0
        shade = _passing_shade(random, places)[0] if random.random() < 0.25 else 1.0
        frames[:, COLOUR] = shade * (frames[:, COLOUR] - frames[:, EMISSION]).clamp(min=0) + sky * frames[:, EMISSION]
        frames[:, EMISSION] *= sky
        reflected, emitted = shade * reflected, sky * emitted
        output = reflected + emitted
    elif random.random() < 0.4:
        # Without this, the upscaler learns to keep history under light that has changed.
        shade, output_shade = _passing_shade(random, places, (centres + 0.5) / ratio - 0.5)
        frames[:, COLOUR] *= shade
        frames[:, EMISSION] *= shade
        reflected, emitted, output = shade * reflected, shade * emitted, output_shade * output
    key_error = 2 ** random.normal(0, 0.8)
    reel = Reel(frames, reflected + emitted, output, jitter, torch.zeros_like(jitter), ratio, shares_truth, key_error)
    _recolour(reel, random)
    _turn(reel, random)
    _drop_passes(frames, random)
    return reel


def _passing_shade(random: Random, *places: Tensor) -> list[Tensor]:
    """Drifting patches of light and shade, with edges from hard to very soft, as seen at each of `places`."""
    like = places[0]
    waves = torch.tensor(random.normal(size=(3, 2)) / log_uniform(random, 8, 40)).to(like)
    velocity = torch.tensor(random.normal(size=2) * log_uniform(random, 0.3, 3)).to(like)
    travelled = torch.arange(len(like)).to(like)[:, None] * velocity + random.uniform(0, 1000)
    hardness = log_uniform(random, 2, 60)
    darkest = torch.tensor(random.normal(0, 0.2, (1, 3, 1, 1))).to(like).exp() * log_uniform(random, 0.08, 0.7)

    def shade(place: Tensor) -> Tensor:
        phases = torch.einsum("wa,fayx->fwyx", waves, place + travelled[:, :, None, None])
        is_lit = (phases.sin().sum(1, keepdim=True) * hardness).sigmoid()
        return darkest + (1 - darkest) * is_lit

    return [shade(place) for place in places]


def _recolour(reel: Reel, random: Random) -> None:
    gains = DISPLAYED_KEY * log_uniform(random, 0.5, 2) / (pixels.key_of(reel.truth).mean() + 1e-3)
    gains = gains * torch.tensor(random.normal(0, 0.15, (1, 3, 1, 1))).to(gains).exp().repeat(len(reel.frames), 1, 1, 1)
    if random.random() < 0.03:
        # The light is switched.
        gains[int(random.integers(len(gains))) :] *= log_uniform(random, 0.2, 3)
    order = random.permutation(3).tolist()
    reel.truth = reel.truth[:, order] * gains
    reel.output = reel.output[:, order] * gains
    for channels in (COLOUR, EMISSION):
        reel.frames[:, channels] = reel.frames[:, channels][:, order] * gains
    for channels in (DIFFUSE, SPECULAR):
        reel.frames[:, channels] = reel.frames[:, channels][:, order]


def _turn(reel: Reel, random: Random) -> None:
    for axis in range(2):
        if random.random() < 0.5:
            reel.frames, reel.truth, reel.output = (it.flip(3 - axis) for it in (reel.frames, reel.truth, reel.output))
            reel.frames[:, MOTION[axis]] *= -1
            reel.jitter[:, axis] *= -1
            reel.origin[:, axis] = SIDE - SIDE / reel.ratio
    if random.random() < 0.5:
        reel.frames, reel.truth, reel.output = (it.mT.contiguous() for it in (reel.frames, reel.truth, reel.output))
        reel.frames[:, MOTION[:2]] = reel.frames[:, MOTION[1::-1]]
        reel.jitter, reel.origin = reel.jitter.flip(1), reel.origin.flip(1)
    turn = torch.tensor(rotation(random.normal(size=3) * 2)).to(reel.frames)
    reel.frames[:, NORMAL] = torch.einsum("ij,fjyx->fiyx", turn, reel.frames[:, NORMAL])


def _drop_passes(frames: Tensor, random: Random) -> None:
    if random.random() < 0.6:
        frames[:, ROUGHNESS] = 0.5
    if random.random() < 0.2:
        frames[:, EMISSION] = 0
    if random.random() < 0.15:
        frames[:, DIFFUSE] += frames[:, SPECULAR]
        frames[:, SPECULAR] = 0
    if random.random() < 0.15:
        frames[:, MOTION[2]] = 0
