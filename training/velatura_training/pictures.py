"""The training pictures, held on the device, and random crops of them."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageOps
from torch import Tensor

from .files import InputError

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
SCALES = (1.0, 0.72, 0.5)
HELD_OUT_EVERY = 7


def listing(folder: Path) -> list[Path]:
    """The pictures in a folder, by name."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))
    if not paths:
        raise InputError(f"{folder} holds no pictures; they must end in one of {', '.join(SUFFIXES)}")
    return paths


def split(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Those to train on, and every seventh, which is held out."""
    held_out = paths[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    return [path for path in paths if path not in held_out], held_out


def read(path: Path) -> Image.Image:
    """A picture, upright, in 8-bit RGB."""
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):
                image = Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype(np.uint8))
            return image.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {path}: {error}; replace or remove it") from error


def to_tensor(image: Image.Image) -> Tensor:
    """`[3, y, x]`, from 0 to 1."""
    return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255


def to_image(picture: Tensor) -> Image.Image:
    """The inverse of `to_tensor`."""
    return Image.fromarray((picture.clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy())


def drawing(seed: int, size: int = 512) -> Image.Image:
    """Flat shapes, lines and gradients. Renders have these, and photographs do not show that they must stay clean."""
    draw, big = random.Random(seed), 3 * size
    image = Image.new("RGB", (big, big), "grey")
    pen = ImageDraw.Draw(image)
    for reach in sorted((big * 0.012 / draw.uniform(0.0008, 1) ** 0.6 for _ in range(500)), reverse=True):
        x, y, grey, vivid = draw.uniform(0, big), draw.uniform(0, big), draw.uniform(-20, 275), draw.random() ** 2
        colour = tuple(min(255, max(0, int(grey + vivid * draw.uniform(-200, 200)))) for _ in range(3))
        corners = [(x + draw.uniform(-2, 2) * reach, y + draw.uniform(-2, 2) * reach) for _ in range(3)]
        match draw.randrange(4):
            case 0:
                pen.ellipse((x - reach, y - reach, x + reach, y + reach), colour)
            case 1:
                pen.rectangle((x, y, x + draw.uniform(0, 3) * reach, y + draw.uniform(0, 3) * reach), colour)
            case 2:
                pen.polygon(corners, colour)
            case _:
                pen.line(corners, colour, draw.randint(3, 10))
    light = Image.frombytes("RGB", (5, 5), draw.randbytes(75)).resize((size, size), Image.Resampling.BICUBIC)
    return Image.blend(image.reduce(3), light, 0.3 * (seed % 3) / 2)


def _layers(path: Path, before: Path | None) -> list[Image.Image]:
    images = [read(path)] + ([read(before / path.name)] if before else [])
    if images[0].size != images[-1].size:
        raise InputError(f"the two pictures named {path.name} differ in size; a pair must line up")
    return images


def _scaled(images: list[Image.Image], scale: float) -> Tensor:
    size = max(1, round(images[0].width * scale)), max(1, round(images[0].height * scale))
    return torch.from_numpy(np.concatenate([image.resize(size, Image.Resampling.LANCZOS) for image in images], 2))


class Atlas:
    """Every picture at several scales, end to end. With `before`, each has its pair in three more channels."""

    DRAWS = 6

    def __init__(self, paths: list[Path], before: Path | None, side: int, device: torch.device) -> None:
        def load(path: Path) -> list[Tensor]:
            images = _layers(path, before)
            return [_scaled(images, scale) for scale in (SCALES[:1] if before else SCALES)]

        with ThreadPoolExecutor() as pool:
            pictures = [p for scaled in pool.map(load, paths) for p in scaled if min(p.shape[:2]) >= side]
            if not pictures:
                raise InputError(f"every picture is too small; training needs at least {side} by {side} pixels")
            if not before:
                drawings = pool.map(drawing, range(min(len(pictures) // 7, 32)))
                pictures += [_scaled([image], 1) for image in drawings if image.width >= side]
        self.side = side
        self.pixels = torch.cat([picture.flatten(0, 1) for picture in pictures]).to(device)
        sizes = torch.tensor([picture.shape[:2] for picture in pictures])
        self.table = torch.cat([(sizes.prod(1).cumsum(0) - sizes.prod(1))[:, None], sizes], 1).to(device)

    def crops(self, draws: Tensor, pan: Tensor) -> Tensor:
        """Crops, flips and turns by `draws`, `[batch, DRAWS]`, and moves by `pan`, whole pixels down and right."""
        start, height, width = self.table[(draws[:, 0] * len(self.table)).long()].T[:, :, None, None]
        _, top, left, flips_y, flips_x, turns = draws.T[:, :, None, None]
        at = torch.arange(self.side, device=draws.device)
        down, right = at[:, None] + pan[:, :1, None], at + pan[:, 1:, None]
        y, x = torch.where(turns < 0.5, down, right), torch.where(turns < 0.5, right, down)

        def place(along: Tensor, length: Tensor, where: Tensor, flips: Tensor) -> Tensor:
            along = torch.where(flips < 0.5, along, self.side - 1 - along) + (where * (length - self.side + 1)).long()
            return torch.minimum(along.clamp(min=0), length - 1)

        pixels = self.pixels[start + place(y, height, top, flips_y) * width + place(x, width, left, flips_x)]
        return pixels.permute(0, 3, 1, 2).contiguous() / 255
