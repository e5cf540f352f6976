"""Picture files, and which of them are held out."""

import io
import re
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from .files import InputError

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
HELD_OUT_EVERY = 10


def listing(folder: Path) -> list[Path]:
    """The pictures in a folder, by name."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))
    if not paths:
        raise InputError(f"{folder} holds no pictures; they must end in one of {', '.join(SUFFIXES)}")
    return paths


def split(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Those to train on, and those of every tenth subject, which are held out."""
    subjects = sorted({_subject(path) for path in paths})[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    held_out = [path for path in paths if _subject(path) in subjects]
    return [path for path in paths if path not in held_out], held_out


def _subject(path: Path) -> str:
    """`dog-01.jpg` and `dog-02.jpg` show one subject."""
    return re.sub(r"-\d\d$", "", path.stem)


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


def as_jpeg(image: Image.Image, quality: int) -> Image.Image:
    """The picture after Pillow has saved it as a JPEG."""
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file).convert("RGB")


def to_tensor(image: Image.Image) -> Tensor:
    """`[3, y, x]`, from 0 to 1."""
    return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255


def to_image(picture: Tensor) -> Image.Image:
    """The inverse of `to_tensor`."""
    return Image.fromarray((picture.clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy())
