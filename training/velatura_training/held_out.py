"""Damaged crops of photographs that were not trained on, and the twin's scores on them."""

from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from . import controls, filters, frame, metrics, pictures
from .texture import Critic
from .twin import Twin

SIDE = 256
# Photographs are reduced until their short side is this, and give a crop from the centre and from two corners.
REDUCED = 512
# How many times smaller the input is, and its JPEG quality.
TASKS = {"clean": (1, None), "jpeg": (1, 30), "x2": (2, None), "x2-jpeg": (2, 60), "x4": (4, None)}


def crops(paths: list[Path]) -> list[Image.Image]:
    """The same crops on every call."""
    found = []
    for image in map(pictures.read, paths):
        scale = min(1, REDUCED / min(image.size))
        image = image.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.LANCZOS)
        if min(image.size) >= SIDE:
            corners = [(int((image.width - SIDE) * at), int((image.height - SIDE) * at)) for at in (0.1, 0.5, 0.9)]
            found += [image.crop((left, top, left + SIDE, top + SIDE)) for left, top in corners]
    return found


def damaged(truths: list[Image.Image], task: str) -> Tensor:
    """Reduced and saved by Pillow, and enlarged as `--upscale` does."""
    factor, quality = TASKS[task]
    small = [truth.resize((SIDE // factor,) * 2, Image.Resampling.BICUBIC) for truth in truths]
    saved = torch.stack([pictures.to_tensor(pictures.as_jpeg(image, quality) if quality else image) for image in small])
    samples = torch.arange(-2, SIDE // factor + 2)
    taps = filters.cubic(samples - ((torch.arange(SIDE)[:, None] + 0.5) / factor - 0.5))
    return filters.apply(torch.nn.functional.pad(saved, (2,) * 4, "replicate"), taps).clamp(0, 1)


def render(twin: Twin, colour: Tensor, tone: float, structure: float) -> Tensor:
    """Renders first frames."""
    settings = [torch.tensor(value, device=colour.device) for value in (tone, structure, False)]

    def some(part: Tensor) -> Tensor:
        lanes = frame.lanes(part, part, torch.randn_like(part[:, :1]), *settings)
        return frame.compose(part, twin(lanes).head)[0]

    with torch.no_grad():
        return filters.eight_bits(torch.cat([some(part) for part in colour.split(12)]))


def report(twin: Twin, critic: Critic | None, truths: list[Image.Image]) -> None:
    """Prints each task's mean PSNR, with no picture counted above 60 dB, and the critic's distance."""
    device = twin.weights.values.device
    truth = torch.stack([pictures.to_tensor(image) for image in truths]).to(device)

    def scores(found: Tensor) -> str:
        psnr = f"{metrics.psnr(found, truth).clamp(max=60).mean():.2f} dB"
        return f"{psnr}, {critic.distance(found, truth).mean():.3f}" if critic else psnr

    print("| task | input | faithful | natural |\n| --- | --- | --- | --- |")
    for task in TASKS:
        colour = damaged(truths, task).to(device)
        results = [colour, *(render(twin, colour, 0, structure) for structure in (controls.FAITHFUL, 1))]
        print(f"| {task} | {' | '.join(map(scores, results))} |", flush=True)
