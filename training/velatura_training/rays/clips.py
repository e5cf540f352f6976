"""A clip is a random scene filmed several times: as noisy input, and as the truth for each stage.

The truths are noisy too. Their noise is independent of the input's, so under a squared error it averages out.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from ..files import replacing
from .tracer import BLUE, COLOUR, EMISSION, SIDE, STRATIFIED, WHITE, Film, Tracer
from .worlds import Random, World

# Short clips bring more scenes for the same work, and long ones teach history.
LENGTHS = (3, 14)
# The samples a pixel of the two takes, and how often each occurs.
FEW_SAMPLES = {1: 0.75, 2: 0.25}
MORE_SAMPLES = {4: 0.74, 8: 0.14, 16: 0.09, 64: 0.03}
# The standard deviations of Cycles' pixel filter and of a box, in pixels, and of the filter that the upscaler aims at.
CYCLES_BLUR, BOX_BLUR, OUTPUT_BLUR = 0.42, 0.29, 0.38


def _pick(random: Random, chances: dict[int, float]) -> int:
    return int(random.choice(list(chances), p=list(chances.values())))


def _halton(index: int, base: int) -> float:
    return (index % base + _halton(index // base, base)) / base if index else 0.0


def _jitter(random: Random, frames: int) -> Tensor:
    first = int(random.integers(32))
    return torch.tensor([[_halton((first + frame) % 32 + 1, base) - 0.5 for base in (2, 3)] for frame in range(frames)])


def film(tracer: Tracer, seed: int, samples: int) -> dict[str, Tensor]:
    """The clip of a seed, whose truths have about this many samples a pixel."""
    random = np.random.default_rng(seed)
    world = World(random, SIDE)
    still = torch.zeros(int(random.choice(LENGTHS)), 2)
    is_jittered = random.random() < 0.35
    if is_jittered:
        jitter, blur, ratio = _jitter(random, len(still)), 0.0, random.choice([1, 1.25, 1.5, 1.75, 2, 2, 2])
    else:
        jitter, blur = still, random.choice([CYCLES_BLUR, BOX_BLUR, 0.0], p=[0.8, 0.12, 0.08])
        ratio = random.choice([1, 1.5, 2], p=[0.88, 0.04, 0.08])

    takes = []
    for chances in (FEW_SAMPLES, MORE_SAMPLES):
        sampler = int(random.choice([WHITE, STRATIFIED, BLUE, BLUE]))
        takes.append(tracer.trace(world, Film(_pick(random, chances), sampler, blur, jitter), random))
    truth = tracer.trace(world, Film(samples, BLUE, blur, jitter), random)
    output = truth
    if ratio > 1 or not blur:
        output = tracer.trace(world, Film(max(samples // 2, 1), BLUE, OUTPUT_BLUR, still, ratio), random)
    clip = {
        "takes": torch.stack(takes),
        "reflected": truth[:, COLOUR] - truth[:, EMISSION],
        "emitted": truth[:, EMISSION],
        "output": output[:, COLOUR],
        "jitter": jitter,
        "ratio": torch.tensor(float(ratio)),
        "shares_truth": torch.tensor(output is truth),
    }
    return {name: values.half().contiguous() for name, values in clip.items()}


def write(folder: Path, seed: int, clip: dict[str, Tensor]) -> None:
    """Adds a clip to a folder."""
    with replacing(folder / f"{seed:07}.safetensors") as temporary:
        save_file(clip, temporary)


def listing(folder: Path) -> list[Path]:
    """The clips of a folder, by seed."""
    return sorted(folder.glob("[0-9]*.safetensors"))
