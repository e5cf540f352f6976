"""The figures of the model card, measured through `velatura render`."""

from pathlib import Path

import torch
from torch import Tensor

from . import degrade, held_out, metrics
from .command import Command
from .files import InputError
from .held_out import MARGIN, SIDE, inner

SETTINGS = (-10, -2, -1, 0, 0.25, 0.5, 1, 2, 4, 10, 30)
FRAMES, PAN_X, PAN_Y = 8, 2, 1
STILL_FRAMES = 30


def evaluate(command: Command, paths: list[Path]) -> None:
    """Prints every figure, for photographs that were not trained on."""
    photographs = held_out.crops(paths)
    if not len(photographs):
        raise InputError(f"no held-out photograph is {SIDE + 2 * MARGIN} pixels a side; every seventh is held out")
    held_out.report(command.render, photographs, torch.device("cpu"))
    few = held_out.crops(paths, 1)
    example, draws = held_out.degraded(few)
    _controls(command, inner(example.rendered))
    _blemishes(command, inner(example.rendered), inner(few))
    _sequence(command, few, draws)
    _still(command, inner(example.rendered[:1]), inner(few[:1]))


def _levels(difference: Tensor) -> str:
    return f"{255 * difference.square().mean().sqrt():.2f}"


def _controls(command: Command, rendered: Tensor) -> None:
    worst = metrics.psnr(command.render(rendered, 0, 0), rendered).min()
    print(f"\nBoth controls at 0, worst PSNR against the input: {worst:.1f} dB")
    print("\nRMS change in levels of 255, with the other control at 0:\n")
    print(f"| setting | {' | '.join(map(str, SETTINGS))} |\n|{' --- |' * (len(SETTINGS) + 1)}")
    some = rendered[::2]
    for name, tone, structure in (("structure", 0, 1), ("tone", 1, 0)):
        changes = (command.render(some, tone * setting, structure * setting) - some for setting in SETTINGS)
        print(f"| {name} | {' | '.join(map(_levels, changes))} |", flush=True)


def _blemishes(command: Command, rendered: Tensor, truth: Tensor) -> None:
    result = command.render(rendered, 1, 1)
    print(
        f"\nMean change of red, green and blue: {(255 * (result - rendered).mean((0, 2, 3))).numpy().round(2)} levels"
    )
    errors = (result - truth).square().unflatten(3, (-1, 8)).unflatten(2, (-1, 8)).mean((0, 1, 2, 4)).sqrt() * 255
    print(f"RMS error by position in a window: {errors.min():.2f} to {errors.max():.2f} levels")
    ramp = torch.linspace(0, 1, SIDE).expand(SIDE, SIDE)
    ramps = degrade.eight_bits(torch.stack([torch.stack([ramp] * 3), torch.stack([ramp, ramp.T, 1 - ramp])]))
    change = command.render(ramps, 1, 1) - ramps
    print(f"Change to smooth ramps: RMS {_levels(change)}, at most {255 * change.abs().max():.0f} levels")


def _sequence(command: Command, photographs: Tensor, draws: Tensor) -> None:
    """Pans over each photograph in turn. Nothing tells the renderer of the cuts between them."""
    torch.manual_seed(0)

    def panned(clip: Tensor) -> Tensor:
        return torch.stack(
            [inner(frame.roll((MARGIN - PAN_Y * t, MARGIN - PAN_X * t), (1, 2))) for t, frame in enumerate(clip)]
        )

    clips = [
        degrade.degrade(p.expand(FRAMES, -1, -1, -1), d.expand(FRAMES, -1))
        for p, d in zip(photographs, draws, strict=True)
    ]
    rendered, truth = (torch.cat([panned(clip[part]) for clip in clips]) for part in (0, 2))
    alone, kept = command.render(rendered, 1, 1), command.render(rendered, 1, 1, pan=f"{PAN_X},{PAN_Y}")
    cuts = torch.arange(1, len(rendered)) % FRAMES == 0

    def now(frames: Tensor) -> Tensor:
        return frames[1:, :, :-PAN_Y, :-PAN_X]

    def before(frames: Tensor) -> Tensor:
        return frames[:-1, :, PAN_Y:, PAN_X:]

    print("\n| panning | RMS flicker, levels | PSNR |\n| --- | --- | --- |")
    for name, frames in (("input", rendered), ("without history", alone), ("with history", kept)):
        flicker = _levels((now(frames) - before(frames))[~cuts])
        print(f"| {name} | {flicker} | {metrics.psnr(frames, truth).mean():.2f} dB |")
    if cuts.any():
        ghost, old = (now(kept) - now(alone))[cuts], (before(kept) - now(alone))[cuts]
        share = ((ghost * old).sum((1, 2, 3)) / old.square().sum((1, 2, 3))).abs().max()
        print(f"\nAfter a cut, at most {share:.2%} of the old scene shows")
        print(f"History changes that frame by RMS {_levels(ghost)} levels")


def _still(command: Command, rendered: Tensor, truth: Tensor) -> None:
    frames = command.render(rendered.expand(STILL_FRAMES, -1, -1, -1), 1, 1, pan="0,0")
    first, last = metrics.psnr(frames[[0, -1]], truth)
    print(f"One picture, {STILL_FRAMES} times with history: {first:.2f} dB at first, {last:.2f} dB at last")
