"""The inputs that both nodes have."""

import logging
from typing import Any

import torch

import velatura

from . import _models

Widget = tuple[str | list[str], dict[str, Any]]

EMPTY_MASK = (64, 64)
"""The shape of the zeros that Load Image gives for a picture without alpha."""
CONTROLS = ("style", "intensity", "tone", "structure", "color_strength", "auto_mask", "skin", "seed")
"""The controls that have widgets. Saved workflows depend on their order."""


def number(default: float, low: float, high: float, tooltip: str) -> Widget:
    kind, step = ("INT", 1) if isinstance(default, int) else ("FLOAT", 0.05)
    return kind, {"default": default, "min": low, "max": high, "step": step, "tooltip": tooltip}


def _control(name: str) -> Widget:
    """The widget of a switch or a number among Velatura's controls."""
    control = velatura.CONTROLS[name]
    if isinstance(control.default, bool):
        return "BOOLEAN", {"default": control.default, "tooltip": control.help}
    assert isinstance(control.default, int | float) and control.range is not None
    widget = number(control.default, *control.range, control.help)
    if name == "seed":
        # A new seed would render everything again at each run. False would take away the widget that ComfyUI adds
        # after a seed, and so shift the values of saved workflows.
        widget[1]["control_after_generate"] = "fixed"
    return widget


def required() -> dict[str, Widget]:
    return {
        **{name: _control(name) for name in CONTROLS},
        "scale": number(1.0, 0.1, 1, "Run the network at this fraction of the output's size"),
        "passes": number(1, 1, 16, "Run the network this many times"),
        "model": ("STRING", {"default": "", "tooltip": "A model's path, in place of model_name"}),
        "backend": (["auto", "cuda", "wgpu", "cpu"], {"default": "auto"}),
        "precision": (["auto", "exact", "fast"], {"default": "auto"}),
    }


def optional() -> dict[str, Widget]:
    """A saved workflow lists its widgets' values in order, so new ones go last, and may be missing."""
    return {
        "mask": ("MASK", {"tooltip": "1 is rendered and 0 is left alone"}),
        "upscale": number(1.0, 1, 4, "Enlarge the pictures this many times, ahead of the network"),
        "width": number(0, 0, 32768, "With height, the size to enlarge to, in place of upscale; 0 for none"),
        "height": number(0, 0, 32768, "With width, the size to enlarge to, in place of upscale; 0 for none"),
        "model_name": (_models.names(), {"default": _models.DEFAULT, "tooltip": "Built in, or from models/velatura"}),
    }


def masks(mask: torch.Tensor | None, count: int) -> list[torch.Tensor | None]:
    """A mask for each picture."""
    if mask is None:
        return [None] * count
    if mask.ndim == 4:
        mask = mask.squeeze(-1 if mask.shape[-1] == 1 else 1)
    batch = mask[None] if mask.ndim == 2 else mask
    if batch.ndim != 3 or len(batch) not in (1, count):
        cure = "give one" if count == 1 else f"give one, or one for each of {count}"
        raise velatura.InputError(f"the mask has the shape {tuple(mask.shape)}: {cure}")
    if not batch.any():
        if batch.shape[1:] == EMPTY_MASK:
            return [None] * count
        logging.getLogger("velatura").warning(
            "Velatura: the mask is all zeros, so nothing is rendered. Load Image gives that for an opaque picture with "
            "alpha: disconnect the mask, or invert it."
        )
    return list(batch.expand(count, -1, -1))


class Node:
    FUNCTION = "render"

    @classmethod
    def IS_CHANGED(cls, model: str | None = "", model_name: str | None = None, **_: object) -> str:
        """ComfyUI renders again when this differs. An input that comes from another node is None here."""
        return _models.stamp(_models.source(model or "", model_name or _models.DEFAULT))
