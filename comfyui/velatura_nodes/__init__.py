"""Velatura's node for ComfyUI. Copy this folder into `custom_nodes`, and install the `velatura` wheel."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import torch

import velatura

EMPTY_MASK = (64, 64)
"""The shape of the zeros that Load Image gives for a picture without alpha."""
CONTROLS = ("style", "intensity", "tone", "structure", "color_strength", "auto_mask", "skin", "seed")
"""The controls that have widgets. Saved workflows depend on their order."""
SETTINGS = ("backend", "precision", "scale", "passes", "upscale")
"""The inputs that a renderer keeps for life."""


def _control(name: str) -> tuple[str, dict[str, Any]]:
    """The widget of a switch or a number among Velatura's controls."""
    control = velatura.CONTROLS[name]
    if isinstance(control.default, bool):
        return "BOOLEAN", {"default": control.default, "tooltip": control.help}
    assert isinstance(control.default, int | float) and control.range is not None
    return _number(control.default, *control.range, control.help)


def _number(default: float, low: float, high: float, tooltip: str) -> tuple[str, dict[str, Any]]:
    kind, step = ("INT", 1) if isinstance(default, int) else ("FLOAT", 0.05)
    return kind, {"default": default, "min": low, "max": high, "step": step, "tooltip": tooltip}


@functools.lru_cache(maxsize=1)
def _model(name: str) -> velatura.Model:
    return velatura.Model(name or None)


def _masks(mask: torch.Tensor | None, count: int) -> list[torch.Tensor | None]:
    """A mask for each picture."""
    if mask is None:
        return [None] * count
    if mask.ndim == 4:
        mask = mask.squeeze(-1 if mask.shape[-1] == 1 else 1)
    masks = mask[None] if mask.ndim == 2 else mask
    if masks.ndim != 3 or len(masks) not in (1, count):
        raise velatura.InputError(f"the mask has the shape {tuple(mask.shape)}: give one, or one for each of {count}")
    if masks.shape[1:] == EMPTY_MASK and not masks.any():
        return [None] * count
    return list(masks.expand(count, -1, -1))


def _progress(count: int) -> Callable[[int], None]:
    """Moves ComfyUI's bar, which also lets it cancel."""
    if "comfy" not in sys.modules:
        return lambda _: None
    update: Callable[[int], None] = importlib.import_module("comfy.utils").ProgressBar(count).update
    return update


class VelaturaRender:
    """Renders a batch of pictures, each alone or as the frames of one video."""

    DESCRIPTION = "Re-renders pictures at the same size or larger, adding detail and tone."
    CATEGORY = "image/postprocessing"
    RETURN_TYPES = ("IMAGE",)
    FUNCTION = "render"

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, dict[str, Any]]:
        return {
            "required": {
                "image": ("IMAGE",),
                "sequence": ("BOOLEAN", {"default": False, "tooltip": "Treat the batch as a video: less flicker"}),
                **{name: _control(name) for name in CONTROLS},
                "scale": _number(1.0, 0.1, 1, "Run the network at this fraction of the output's size"),
                "passes": _number(1, 1, 16, "Run the network this many times"),
                "model": ("STRING", {"default": "", "tooltip": "A model's path; empty for the default model"}),
                "backend": (["auto", "cuda", "wgpu", "cpu"], {"default": "auto"}),
                "precision": (["auto", "exact", "fast"], {"default": "auto"}),
            },
            # A saved workflow lists its widgets' values in order, so new ones go last, and may be missing.
            "optional": {
                "mask": ("MASK", {"tooltip": "1 is rendered and 0 is left alone"}),
                "upscale": _number(1.0, 1, 4, "Enlarge the pictures this many times, ahead of the network"),
                "width": _number(0, 0, 32768, "With height, the size to enlarge to, in place of upscale; 0 for none"),
                "height": _number(0, 0, 32768, "With width, the size to enlarge to, in place of upscale; 0 for none"),
            },
        }

    def render(
        self,
        image: torch.Tensor,
        sequence: bool = False,
        model: str = "",
        mask: torch.Tensor | None = None,
        width: int = 0,
        height: int = 0,
        **options: Any,
    ) -> tuple[torch.Tensor]:
        if image.ndim != 4:
            raise velatura.InputError(
                f"the image has the shape {tuple(image.shape)}, not (batch, height, width, channels)"
            )
        settings = {name: options.pop(name) for name in SETTINGS if name in options}
        settings["size"] = (width, height) if width or height else None
        options.update(seed=options.get("seed", 0) % 2**32, mask_blend="min", motion="estimate" if sequence else None)
        on_host = sequence or settings.get("backend") in ("cpu", "wgpu")
        place = torch.device("cpu") if on_host else image.device
        masks, advance = _masks(mask, len(image)), _progress(len(image))
        # Windows puts quotes around a path that is copied.
        with velatura.Renderer(_model(model.strip().strip('"')), **settings) as renderer:
            width, height = renderer.output_size(image.shape[2], image.shape[1])
            result = image.new_empty((len(image), height, width, image.shape[3]))
            for index, (picture, own) in enumerate(zip(image, masks, strict=True)):
                options["mask"] = None if own is None else own.to(place)
                result[index] = renderer.render(picture.to(place), **options)
                advance(1)
        return (result,)


NODE_CLASS_MAPPINGS = {"VelaturaRender": VelaturaRender}
NODE_DISPLAY_NAME_MAPPINGS = {"VelaturaRender": "Velatura Render"}
__all__ = ["NODE_CLASS_MAPPINGS", "NODE_DISPLAY_NAME_MAPPINGS"]
