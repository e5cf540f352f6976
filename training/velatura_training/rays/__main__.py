"""The command: `python -m velatura_training.rays --help`."""

import argparse
import itertools
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import pictures
from ..files import InputError
from . import clips, denoiser, lessons, reels, upscaler
from .tracer import Tracer
from .train import Recipe, train

# How often the upscaler gets colours that no denoiser has touched, where the clip has a second truth for it.
UNDENOISED = 0.15
# Denoising a reel costs more than learning from it, so the upscaler draws from this many, and seldom replaces one.
KEPT_REELS, REPLACED = 500, 0.1


def _trace(args: argparse.Namespace) -> None:
    if args.samples < 1 or args.keep < 1:
        raise InputError("--samples and --keep must be at least 1")
    tracer = Tracer([path for folder in args.photographs for path in pictures.listing(folder)])
    first = max((int(path.stem) + 1 for path in clips.listing(args.clips)), default=args.seed)
    for seed in itertools.islice(itertools.count(first), args.count):
        clips.write(args.clips, seed, clips.film(tracer, seed, args.samples))
        for path in clips.listing(args.clips)[: -args.keep]:
            path.unlink()


class _Source:
    """Draws reels from a folder, which may be filled meanwhile."""

    def __init__(self, args: argparse.Namespace, device: torch.device) -> None:
        if not clips.listing(args.clips):
            raise InputError(f"{args.clips} holds no clips; make some with `trace`")
        self.random = np.random.default_rng(args.seed)
        self._folder, self._device = args.clips, device
        self._kept: list[tuple[reels.Reel, Tensor]] = []

    def _reel(self) -> reels.Reel:
        while True:
            paths = clips.listing(self._folder)
            try:
                return reels.load(paths[self.random.integers(len(paths))], self.random, self._device)
            except FileNotFoundError:
                # `trace` has just replaced it.
                continue

    def for_denoiser(self) -> list[tuple[Any, Tensor]]:
        return lessons.for_denoiser(self._reel())

    def for_upscaler(self, first_stage: denoiser.Denoiser) -> list[tuple[Any, Tensor]]:
        if self.random.random() < max(REPLACED, 1 - 2 * len(self._kept) / KEPT_REELS):
            reel = self._reel()
            is_undenoised = not reel.shares_truth and self.random.random() < UNDENOISED
            colours = reel.truth if is_undenoised else lessons.denoised(reel, first_stage)
            self._kept = [*self._kept[1 - KEPT_REELS :], (reel, colours)]
            return lessons.for_upscaler(reel, colours)
        return lessons.for_upscaler(*self._kept[self.random.integers(len(self._kept))])


def _train(args: argparse.Namespace) -> None:
    if min(args.batch, args.frames) < 1 or not all(0 < number < math.inf for number in (args.seconds, args.rate)):
        raise InputError("--seconds, --batch, --frames and --rate must be positive")
    if args.output.exists():
        raise InputError(f"{args.output} exists; choose another name, and give this one to --start to go on from it")
    torch.manual_seed(args.seed)
    # Weights near 0 would slow a CPU down many times.
    torch.set_flush_denormal(True)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    source, recipe = _Source(args, device), Recipe(args.seconds, args.batch, args.frames, args.rate)
    stage = denoiser.Denoiser() if args.stage == "denoiser" else upscaler.Upscaler()
    if args.start:
        stage.read(args.start)
    stage.to(device)
    if args.stage == "denoiser":
        train(stage, denoiser.HISTORY, source.for_denoiser, recipe, source.random, args.output)
    else:
        first_stage = denoiser.Denoiser()
        first_stage.read(args.denoiser)
        first_stage.to(device)
        train(stage, upscaler.HISTORY, lambda: source.for_upscaler(first_stage), recipe, source.random, args.output)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m velatura_training.rays", description="See docs/rays-training.md.")
    commands = parser.add_subparsers(required=True)
    trace = commands.add_parser("trace", help="add clips of random scenes to a folder")
    trace.set_defaults(run=_trace)
    trace.add_argument("photographs", type=Path, nargs="+", help="folders of pictures to use as textures")
    trace.add_argument("--count", type=int, help="how many clips [default: without end]")
    trace.add_argument("--samples", type=int, default=32, help="samples a pixel of the truth [default: 32]")
    trace.add_argument("--keep", type=int, default=4000, help="delete all but the latest clips [default: 4000]")
    stages = [commands.add_parser(name, help=f"train the {name}") for name in ("denoiser", "upscaler")]
    for name, stage in zip(("denoiser", "upscaler"), stages, strict=True):
        stage.set_defaults(run=_train, stage=name)
        stage.add_argument("-o", "--output", type=Path, required=True, help="the weights, as a .safetensors file")
        stage.add_argument("--start", type=Path, help="weights to go on from")
        stage.add_argument("--seconds", type=float, default=600)
        stage.add_argument("--batch", type=int, default=8, help="reels side by side [default: 8]")
        stage.add_argument("--frames", type=int, default=1, help="of each reel in a step [default: 1]")
        stage.add_argument("--rate", type=float, default=2e-3)
    stages[1].add_argument("--denoiser", type=Path, required=True, help="the weights of the stage before")
    for command in (trace, *stages):
        command.add_argument("--clips", type=Path, required=True, help="the folder of clips")
        command.add_argument("--seed", type=int, default=0)
    return parser


def main() -> None:
    """Runs a subcommand."""
    args = _parser().parse_args()
    try:
        args.run(args)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
