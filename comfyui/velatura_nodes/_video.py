"""The node for a VIDEO, which goes from file to file, a few frames at a time."""

import importlib
import shutil
import tempfile
from pathlib import Path
from typing import Any

import PIL.Image
import torch

import velatura

from . import _host, _models, _node


def _as_file(video: Any, file_type: type[Any], scratch: Path) -> Path:
    """A file that plays as the video does. Its own may have been trimmed or cropped, which only ComfyUI knows."""
    if hasattr(video, "get_backing_file") and (whole := video.get_backing_file()):
        return Path(whole)
    # ComfyUI copies the streams where it can, and Matroska takes them whatever they are.
    own = video.get_stream_source() if isinstance(video, file_type) else None
    suffix = Path(own).suffix.lower() if isinstance(own, str) else ".mp4"
    copy = scratch / f"source{suffix if suffix in ('.mp4', '.mov') else '.mkv'}"
    video.save_to(str(copy))
    return copy


def _write_mask(mask: torch.Tensor | None, scratch: Path) -> Path | None:
    [only] = _node.masks(mask, 1)
    if only is None:
        return None
    codes = (only.float().clamp(0, 1) * 65535).round().cpu().numpy().astype("uint16")
    PIL.Image.fromarray(codes).save(scratch / "mask.png")
    return scratch / "mask.png"


class VelaturaRenderVideo(_node.Node):
    """Renders a video as the command does, so its sound is kept, and memory does not grow with its length."""

    DESCRIPTION = "Re-renders a video of any length at the same size or larger, and keeps its sound. It needs ffmpeg."
    CATEGORY = "image/video"
    RETURN_TYPES = ("VIDEO",)

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, dict[str, Any]]:
        quality = _node.number(95, 1, 100, "Of the encoded result. 95 aims at no visible loss")
        return {"required": {"video": ("VIDEO",), "quality": quality, **_node.required()}, "optional": _node.optional()}

    def render(
        self,
        video: Any,
        model: str = "",
        mask: torch.Tensor | None = None,
        width: int = 0,
        height: int = 0,
        model_name: str = _models.DEFAULT,
        **settings: Any,
    ) -> tuple[Any]:
        if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
            raise velatura.UnavailableError(
                "Velatura Render Video needs ffmpeg and ffprobe on the PATH: install them and restart ComfyUI, or use "
                "Get Video Components, and Velatura Render as a sequence"
            )
        file_type = importlib.import_module("comfy_api.input_impl").VideoFromFile
        source, report = _models.source(model, model_name), _host.progress()
        report(0, None)
        settings.update(seed=settings.get("seed", 0) % 2**32, size=(width, height) if width or height else None)
        across, down = video.get_dimensions()
        pixels = width * height or round(across * down * settings.get("upscale", 1) ** 2)
        settings["device"] = _host.make_room(settings.get("backend", "auto"), pixels)

        # ComfyUI empties this folder when it starts and ends. Until then, its cache may hold the result.
        temporary = Path(importlib.import_module("folder_paths").get_temp_directory())
        temporary.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="velatura-", dir=temporary) as name:
            scratch = Path(name)
            settings["mask"] = _write_mask(mask, scratch)
            if settings["mask"] and settings.get("auto_mask"):
                settings["mask_blend"] = "min"
            velatura.render_file(
                _as_file(video, file_type, scratch),
                scratch / "result.mp4",
                model=source,
                progress=lambda count, total, _: report(count, total),
                **settings,
            )
            result = (scratch / "result.mp4").rename(scratch.with_suffix(".mp4"))
        return (file_type(str(result)),)
