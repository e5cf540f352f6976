"""Reads, compares and lays out pictures as displayed: clipped to 0..1, and under the sRGB curve."""

import math
from pathlib import Path

import numpy as np
import OpenEXR  # type: ignore[import-not-found]
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Picture = NDArray[np.float64]
PANEL = (640, 360)


def read(path: Path) -> Picture:
    """The linear colour of a plain OpenEXR file, or the Combined pass of a multi-layer one."""
    if not path.exists():
        raise SystemExit(f"error: {path} is missing")
    parts = OpenEXR.File(str(path), separate_channels=True).parts
    channels = {name: channel.pixels for part in parts for name, channel in part.channels.items()}
    prefix = next((name[:-1] for name in channels if name.endswith("Combined.R")), "")
    picture = np.dstack([channels[prefix + name] for name in "RGB"]).astype(np.float64)
    if not np.isfinite(picture).all():
        raise SystemExit(f"error: {path} has colours that are not finite")
    return picture


def display(linear: Picture) -> Picture:
    """Clips, and applies the sRGB curve."""
    clipped = linear.clip(0, 1)
    return np.where(clipped <= 0.0031308, 12.92 * clipped, 1.055 * clipped ** (1 / 2.4) - 0.055)


def doubled(shown: Picture) -> Picture:
    """A displayed picture at twice the size, by Catmull-Rom bicubic interpolation."""
    height, width, _ = shown.shape
    planes = [Image.fromarray(shown[..., channel].astype(np.float32)) for channel in range(3)]
    large = [np.asarray(plane.resize((2 * width, 2 * height), Image.Resampling.BICUBIC)) for plane in planes]
    return np.dstack(large).astype(np.float64).clip(0, 1)


def mean_square(difference: Picture) -> float:
    """Over all pixels and channels."""
    return float(np.mean(difference**2))


def psnr(error: float) -> float:
    """A mean square error in dB, or NaN if there is none."""
    return -10 * math.log10(error) if error > 0 else math.nan


def write_sheet(path: Path, rows: list[dict[str, Picture]]) -> None:
    """Writes rows of named, displayed pictures side by side, with small ones' pixels repeated."""
    sheet = Image.new("RGB", (PANEL[0] * max(map(len, rows)), PANEL[1] * len(rows)))
    for y, row in enumerate(rows):
        for x, (name, shown) in enumerate(row.items()):
            panel = Image.fromarray((shown * 255).round().astype(np.uint8)).resize(PANEL, Image.Resampling.NEAREST)
            ImageDraw.Draw(panel).text((6, 4), name, font_size=14, stroke_width=2, stroke_fill="black")
            sheet.paste(panel, (x * PANEL[0], y * PANEL[1]))
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}")
    sheet.save(staged)
    staged.replace(path)
