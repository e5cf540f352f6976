"""The controls of a frame. Generated from velatura-frame's table by xtask/tests/python.rs; do not edit."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, TypedDict


class Control(NamedTuple):
    """What a front needs to know of a control."""

    default: bool | int | float | str | tuple[float, ...]
    range: tuple[float, float] | None
    """What a slider spans, for numbers. Only whole numbers are held to it."""
    help: str


class Controls(TypedDict, total=False):
    """The keyword arguments that are controls."""

    enabled: bool
    """When off, the output is the back buffer or the source, and history is dropped."""
    style: int
    """A network input with a grade of its own: 0 none, 1 darker and flatter, 2 paler."""
    tone: float
    """How much the network may change light and colour. It also scales the style's grade."""
    structure: float
    """How much the network may change detail."""
    auto_mask: bool
    """Lets the network treat skin apart."""
    skin: float
    """Structure for skin, with auto mask. A negative value follows structure."""
    mask_blend: Literal["none", "mean", "min", "max"]
    """How a mask and auto mask combine. With none, a mask turns auto mask off."""
    intensity: float
    """The mix of source (0) and result (1)."""
    color_strength: float
    """At 0 only brightness changes, and the source's colours stay."""
    seed: int
    """The seed of the noise."""
    advance_seed: bool
    """Adds the frame's number to the seed, or without one the count of frames since history was dropped."""
    noise: Literal["portable", "hardware"]
    """How noise is computed. Hardware is the vendor's way, on CUDA only."""
    off_screen: Literal["reject", "clamp"]
    """What a pixel gets that was outside the previous frame."""
    depth_tolerance: float
    """The relative change of depth beyond which history is rejected."""
    ui_correction: bool
    """Keeps the result off the interface, by the frame's UI images and back buffer."""
    black: float
    """The value that becomes 0."""
    white: float
    """The value that becomes 1."""
    temperature: float
    """Toward blue (-1) or orange (1)."""
    tint: float
    """Toward magenta (-1) or green (1)."""
    exposure: float
    """In stops of the encoded value."""
    contrast: float
    """Flatter (-1) or steeper (1)."""
    zones: Sequence[float]
    """Brightens or darkens five zones, from the darkest to the lightest."""
    gamma: float
    """Positive values brighten the middle."""
    saturation: float
    """At -1 the picture is grey."""
    vibrance: float
    """Saturation that acts most on pale colours."""
    gain: Sequence[float]
    """Multiplies the red, green and blue of the graded result, in linear light."""
    paper_white: float
    """For HDR: the scene value that the network sees as white."""
    hdr_exposure: float
    """For HDR: brightens what the network sees, in stops. The output keeps the scene's exposure."""
    transfer: Literal["guided", "oklab"]
    """How the edit is enlarged from a working scale."""
    later_tone: float
    """The tone of every pass after the first."""


_CONTROLS = {
    "enabled": Control(
        True,
        None,
        "When off, the output is the back buffer or the source, and history is dropped.",
    ),
    "style": Control(
        0,
        (0, 2),
        "A network input with a grade of its own: 0 none, 1 darker and flatter, 2 paler.",
    ),
    "tone": Control(
        1.0,
        (0.0, 4.0),
        "How much the network may change light and colour. It also scales the style's grade.",
    ),
    "structure": Control(
        1.0,
        (0.0, 4.0),
        "How much the network may change detail.",
    ),
    "auto_mask": Control(
        False,
        None,
        "Lets the network treat skin apart.",
    ),
    "skin": Control(
        -1.0,
        (-1.0, 4.0),
        "Structure for skin, with auto mask. A negative value follows structure.",
    ),
    "mask_blend": Control(
        "none",
        None,
        "How a mask and auto mask combine. With none, a mask turns auto mask off.",
    ),
    "intensity": Control(
        1.0,
        (0.0, 1.0),
        "The mix of source (0) and result (1).",
    ),
    "color_strength": Control(
        1.0,
        (0.0, 1.0),
        "At 0 only brightness changes, and the source's colours stay.",
    ),
    "seed": Control(
        0,
        (0, 4294967295),
        "The seed of the noise.",
    ),
    "advance_seed": Control(
        False,
        None,
        "Adds the frame's number to the seed, or without one the count of frames since history was dropped.",
    ),
    "noise": Control(
        "portable",
        None,
        "How noise is computed. Hardware is the vendor's way, on CUDA only.",
    ),
    "off_screen": Control(
        "reject",
        None,
        "What a pixel gets that was outside the previous frame.",
    ),
    "depth_tolerance": Control(
        0.1,
        (0.0, 0.5),
        "The relative change of depth beyond which history is rejected.",
    ),
    "ui_correction": Control(
        False,
        None,
        "Keeps the result off the interface, by the frame's UI images and back buffer.",
    ),
    "black": Control(
        0.0,
        (-0.45, 0.45),
        "The value that becomes 0.",
    ),
    "white": Control(
        1.0,
        (0.55, 1.45),
        "The value that becomes 1.",
    ),
    "temperature": Control(
        0.0,
        (-1.0, 1.0),
        "Toward blue (-1) or orange (1).",
    ),
    "tint": Control(
        0.0,
        (-1.0, 1.0),
        "Toward magenta (-1) or green (1).",
    ),
    "exposure": Control(
        0.0,
        (-1.0, 1.0),
        "In stops of the encoded value.",
    ),
    "contrast": Control(
        0.0,
        (-1.0, 1.0),
        "Flatter (-1) or steeper (1).",
    ),
    "zones": Control(
        (0.0, 0.0, 0.0, 0.0, 0.0),
        (-1.0, 1.0),
        "Brightens or darkens five zones, from the darkest to the lightest.",
    ),
    "gamma": Control(
        0.0,
        (-1.0, 1.0),
        "Positive values brighten the middle.",
    ),
    "saturation": Control(
        0.0,
        (-1.0, 1.0),
        "At -1 the picture is grey.",
    ),
    "vibrance": Control(
        0.0,
        (-1.0, 1.0),
        "Saturation that acts most on pale colours.",
    ),
    "gain": Control(
        (1.0, 1.0, 1.0),
        (0.0, 2.0),
        "Multiplies the red, green and blue of the graded result, in linear light.",
    ),
    "paper_white": Control(
        1.0,
        (0.05, 4.0),
        "For HDR: the scene value that the network sees as white.",
    ),
    "hdr_exposure": Control(
        0.0,
        (-6.0, 6.0),
        "For HDR: brightens what the network sees, in stops. The output keeps the scene's exposure.",
    ),
    "transfer": Control(
        "guided",
        None,
        "How the edit is enlarged from a working scale.",
    ),
    "later_tone": Control(
        0.0,
        (0.0, 4.0),
        "The tone of every pass after the first.",
    ),
}

CONTROLS: Mapping[str, Control] = MappingProxyType(_CONTROLS)
"""Every control, by its keyword."""
