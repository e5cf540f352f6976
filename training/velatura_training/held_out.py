"""Degraded crops of photographs that were not trained on, and a model's scores on them."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from . import degrade, frame, metrics, pictures
from .degrade import Example
from .twin import Twin

SIDE, MARGIN = 256, 16
CROPS_OF_EACH = 12

# Takes pictures, tone and structure.
Render = Callable[[Tensor, float, float], Tensor]


def crops(paths: list[Path], each: int = CROPS_OF_EACH) -> Tensor:
    """The same crops on every call, with a margin that `inner` cuts off."""
    places, side, found = torch.Generator().manual_seed(0), SIDE + 2 * MARGIN, []
    for picture in (pictures.to_tensor(pictures.read(path)) for path in paths):
        if min(picture.shape[1:]) >= side:
            corners = torch.rand(each, 2, generator=places) * (torch.tensor(picture.shape[1:]) - side)
            found += [picture[:, top : top + side, left : left + side] for top, left in corners.long()]
    return torch.stack(found) if found else torch.empty(0, 3, side, side)


def inner(crop: Tensor) -> Tensor:
    """Without the margin."""
    return crop[..., MARGIN:-MARGIN, MARGIN:-MARGIN]


def degraded(photographs: Tensor) -> tuple[Example, Tensor]:
    """The photographs, degraded as in training and the same on every call, and the draws that did it."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        draws = torch.rand(len(photographs), degrade.DRAWS)
        return degrade.degrade(photographs, draws), draws


def defocused(example: Example) -> Tensor:
    """Softened by a disc 3.5 pixels across, as a lens out of focus does. Training has no such blur."""
    fine = (torch.arange(40) - 19.5) / 8
    disc = (fine[:, None].hypot(fine) < 1.75).float().view(5, 8, 5, 8).sum((1, 3))
    kernel = (disc / disc.sum()).expand(3, 1, 5, 5)
    return degrade.eight_bits(torch.nn.functional.conv2d(example.detailed, kernel, padding=2, groups=3))


def through_twin(twin: Twin) -> Render:
    """Renders first frames with the twin."""

    def render(colour: Tensor, tone: float, structure: float) -> Tensor:
        def some(part: Tensor) -> Tensor:
            lanes = frame.lanes(part, part, *(torch.tensor(v, device=part.device) for v in (tone, structure, False)))
            return frame.compose(part, twin(lanes))[0]

        with torch.no_grad():
            results = [some(part) for part in colour.to(twin.weights.values.device).split(4)]
        return degrade.eight_bits(torch.cat(results)).to(colour.device)

    return render


def report(render: Render, photographs: Tensor, device: torch.device) -> None:
    """Prints PSNR and SSIM against the photographs, for each kind of softening."""
    example, draws = degraded(photographs)
    rendered, truth, lens = (inner(x).to(device) for x in (example.rendered, example.photograph, defocused(example)))
    result = render(rendered, 1, 1)
    kinds = torch.bucketize(draws[:, 0].contiguous(), torch.tensor(list(degrade.KINDS.values()))).to(device)
    rows = {"all kinds": (rendered, result, truth)}
    rows |= {
        name: (rendered[kinds == i], result[kinds == i], truth[kinds == i]) for i, name in enumerate(degrade.KINDS)
    }
    rows["defocused, not trained on"] = (lens[::4], render(lens[::4], 1, 1), truth[::4])
    print("| softening | crops | input | unsharp mask | model |\n| --- | --- | --- | --- | --- |")
    for name, (before, after, wanted) in rows.items():
        if len(before):
            scores = [_scores(x, wanted) for x in (before, metrics.best_unsharp(before, wanted), after)]
            print(f"| {name} | {len(before)} | {' | '.join(scores)} |", flush=True)


def _scores(found: Tensor, truth: Tensor) -> str:
    return f"{metrics.psnr(found, truth).mean():.2f} dB, {metrics.ssim(found, truth).mean():.4f}"
