"""The keyword arguments of a frame."""

from collections.abc import Sequence
from typing import Literal, TypedDict

Backend = Literal["auto", "cuda", "wgpu", "cpu"]
Precision = Literal["auto", "exact", "fast"]

GUIDES = ("mask", "motion", "confidence", "depth", "ui", "ui_alpha", "back_buffer")
"""The options that are images."""


class Options(TypedDict, total=False):
    """Controls, and the images that go with a frame. The manual's page on the frame says what each does."""

    style: int
    tone: float
    structure: float
    auto_mask: bool
    skin: float
    intensity: float
    color_strength: float
    seed: int
    noise: Literal["portable", "hardware"]
    enabled: bool

    black: float
    white: float
    temperature: float
    tint: float
    exposure: float
    contrast: float
    zones: Sequence[float]
    gamma: float
    saturation: float
    vibrance: float
    gain: Sequence[float]

    encoding: Literal["srgb", "linear", "hdr"]
    alpha: Literal["straight", "premultiplied"]
    paper_white: float
    hdr_exposure: float
    transfer: Literal["guided", "oklab"]
    later_tone: float

    mask: object
    mask_blend: Literal["none", "mean", "min", "max"]
    ui_correction: bool
    ui: object
    ui_alpha: object
    back_buffer: object

    motion: object
    """The word "estimate" or "still", or vectors of the shape (height, width, 2). Without it there is no history."""
    motion_scale: Sequence[float]
    confidence: object
    depth: object
    depth_tolerance: float
    off_screen: Literal["reject", "clamp"]
    advance_seed: bool
    reset: bool
    index: int | None
