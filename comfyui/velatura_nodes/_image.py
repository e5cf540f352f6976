"""The node for an IMAGE."""

from typing import Any

import torch

import velatura

from . import _host, _models, _node

SETTINGS = ("backend", "precision", "scale", "passes", "upscale")
"""The inputs that a renderer keeps for life."""


class VelaturaRender(_node.Node):
    """Renders a batch of pictures, each alone or as the frames of one video."""

    DESCRIPTION = "Re-renders pictures at the same size or larger, adding detail and tone."
    CATEGORY = "image/postprocessing"
    RETURN_TYPES = ("IMAGE",)

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, dict[str, Any]]:
        sequence = ("BOOLEAN", {"default": False, "tooltip": "Treat the batch as a video: less flicker"})
        return {
            "required": {"image": ("IMAGE",), "sequence": sequence, **_node.required()},
            "optional": _node.optional(),
        }

    def render(
        self,
        image: torch.Tensor,
        sequence: bool = False,
        model: str = "",
        mask: torch.Tensor | None = None,
        width: int = 0,
        height: int = 0,
        model_name: str = _models.DEFAULT,
        **options: Any,
    ) -> tuple[torch.Tensor]:
        if image.ndim != 4:
            raise velatura.InputError(
                f"the image has the shape {tuple(image.shape)}, not (batch, height, width, channels)"
            )
        settings = {name: options.pop(name) for name in SETTINGS if name in options}
        settings["size"] = (width, height) if width or height else None
        options.update(seed=options.get("seed", 0) % 2**32, mask_blend="min", motion="estimate" if sequence else None)
        backend = settings.get("backend", "auto")
        place = torch.device("cpu") if sequence or backend in ("cpu", "wgpu") else image.device
        masks, report = _node.masks(mask, len(image)), _host.progress()
        loaded = _models.load(_models.source(model, model_name))
        # A renderer allocates nothing before its first frame.
        width, height = velatura.Renderer(loaded, **settings).output_size(image.shape[2], image.shape[1])
        device = _host.make_room(backend, width * height)
        # A batch that is on a GPU is rendered there.
        with velatura.Renderer(loaded, device=None if place.type == "cuda" else device, **settings) as renderer:
            result = image.new_empty((len(image), height, width, image.shape[3]))
            for index, (picture, own) in enumerate(zip(image, masks, strict=True)):
                report(index, len(image))
                options["mask"] = None if own is None else own.to(place)
                result[index] = renderer.render(picture.to(place), **options)
        report(len(image), len(image))
        return (result,)
