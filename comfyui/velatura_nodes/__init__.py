"""Velatura's nodes for ComfyUI. They need the `velatura` wheel."""

from ._wheel import require

require()

from ._image import VelaturaRender  # noqa: E402
from ._video import VelaturaRenderVideo  # noqa: E402

NODE_CLASS_MAPPINGS = {"VelaturaRender": VelaturaRender, "VelaturaRenderVideo": VelaturaRenderVideo}
NODE_DISPLAY_NAME_MAPPINGS = {"VelaturaRender": "Velatura Render", "VelaturaRenderVideo": "Velatura Render Video"}
__all__ = ["NODE_CLASS_MAPPINGS", "NODE_DISPLAY_NAME_MAPPINGS"]
