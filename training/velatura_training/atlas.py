"""The training pictures, held on the device, and random crops of them."""

import gc
import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from . import generated, pictures
from .files import InputError

# Reducing a photograph makes it sharper, and hides the marks of its own compression.
SCALES = (1.0, 0.85, 0.72, 0.6, 0.5, 0.4)
GENERATED_FOR_EACH = 6
GENERATED_SHARE = 0.3

# What a worker process makes generated pictures from.
_material: tuple[Sequence[Image.Image], Sequence[Path]] = ((), ())


class Atlas:
    """Every picture at several scales, end to end. With `before`, each has its pair in three more channels."""

    def __init__(self, paths: list[Path], before: Path | None, fonts: list[Path], side: int) -> None:
        scales = SCALES[:1] if before else SCALES
        with ThreadPoolExecutor() as pool:
            layers = list(pool.map(lambda path: _layers(path, before), paths))
            every = pool.map(_scaled, [x for x in layers for _ in scales], scales * len(layers))
            found = [picture for picture in every if min(picture.shape[:2]) >= side]
        if not found:
            raise InputError(f"every picture is too small; training needs at least {side} by {side} pixels")
        self.photographs = len(found)
        if not before:
            found += _generated([images[0] for images in layers], fonts)
        self.pixels = torch.cat([picture.flatten(0, 1) for picture in found])
        sizes = torch.tensor([picture.shape[:2] for picture in found])
        self.table = torch.cat([(sizes.prod(1).cumsum(0) - sizes.prod(1))[:, None], sizes], 1)

    def to(self, device: torch.device) -> "Atlas":
        """Moves the pictures."""
        self.pixels, self.table = self.pixels.to(device), self.table.to(device)
        return self

    @property
    def paired(self) -> bool:
        """Whether each picture comes with the input that should become it."""
        return self.pixels.shape[1] == 6

    def crops(self, count: int, side: int) -> Tensor:
        """`[count, channel, side, side]`, flipped and turned. Many are the busier of two, as much is out of focus."""
        draws = torch.rand(2, count, 8, device=self.pixels.device)
        first, second = (self._gather(some, side, 8)[:, 1].float().diff().abs().mean((1, 2)) for some in draws)
        takes_second = (second > first) & (draws[0, :, 7] < 0.6)
        return self._gather(torch.where(takes_second[:, None], draws[1], draws[0]), side, 1).contiguous() / 255

    def _gather(self, draws: Tensor, side: int, stride: int) -> Tensor:
        kind, which, top, left, flips_y, flips_x, turns, _ = draws.T[:, :, None, None]
        made = len(self.table) - self.photographs
        is_made = kind < (GENERATED_SHARE if made else 0)
        index = torch.where(is_made, self.photographs + (which * made).long(), (which * self.photographs).long())
        start, height, width = self.table[index.clamp(max=len(self.table) - 1)].unbind(-1)
        at = torch.arange(0, side, stride, device=draws.device)

        def place(along: Tensor, length: Tensor, where: Tensor, flips: Tensor) -> Tensor:
            along = torch.where(flips < 0.5, along, side - 1 - along) + (where * (length - side + 1)).long()
            # A crop that is larger than its picture goes on in the mirror image.
            return (length - 1 - (along % (2 * length - 2) - length + 1).abs()).clamp(min=0)

        rows, columns = place(at, height, top, flips_y) * width + start, place(at, width, left, flips_x)
        places = torch.where(turns < 0.5, rows.mT + columns, rows + columns.mT)
        return self.pixels[places].permute(0, 3, 1, 2)


def _layers(path: Path, before: Path | None) -> list[Image.Image]:
    images = [pictures.read(path)] + ([pictures.read(before / path.name)] if before else [])
    if images[0].size != images[-1].size:
        raise InputError(f"the two pictures named {path.name} differ in size; a pair must line up")
    return images


def _scaled(images: list[Image.Image], scale: float) -> Tensor:
    size = max(1, round(images[0].width * scale)), max(1, round(images[0].height * scale))
    return torch.from_numpy(np.concatenate([image.resize(size, Image.Resampling.LANCZOS) for image in images], 2))


def _generated(photographs: list[Image.Image], fonts: list[Path]) -> list[Tensor]:
    count = GENERATED_FOR_EACH * len(photographs)
    first = int(torch.randint(1 << 30, ()))
    # A forked worker must not collect our garbage: freeing a GPU's device there waits for threads that it lacks.
    gc.freeze()
    try:
        with multiprocessing.Pool(initializer=_keep, initargs=(photographs, fonts)) as pool:
            made = pool.map(_generate, range(first, first + count), chunksize=2)
    finally:
        gc.unfreeze()
    return [torch.from_numpy(np.array(image)) for image in made]


def _keep(photographs: list[Image.Image], fonts: list[Path]) -> None:
    global _material
    _material = (photographs, fonts)


def _generate(seed: int) -> Image.Image:
    return generated.picture(seed, *_material)
