"""The keyword arguments of a frame."""

from collections.abc import Sequence
from typing import Literal

from ._controls import Controls

Backend = Literal["auto", "cuda", "wgpu", "cpu"]
Precision = Literal["auto", "exact", "fast"]

GUIDES = ("mask", "motion", "confidence", "depth", "ui", "ui_alpha", "back_buffer")
"""The options that are images."""


class Options(Controls, total=False):
    """Controls, and the images that go with a frame. The manual's page on the frame says what each does."""

    encoding: Literal["srgb", "linear", "hdr"]
    alpha: Literal["straight", "premultiplied"]

    mask: object
    ui: object
    ui_alpha: object
    back_buffer: object

    motion: object
    """The word "estimate" or "still", or vectors of the shape (height, width, 2). Without it there is no history."""
    motion_scale: Sequence[float]
    confidence: object
    depth: object
    reset: bool
    index: int | None
