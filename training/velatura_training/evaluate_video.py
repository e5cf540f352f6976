"""A camera move over a photograph, whose true motion is known, and its way into and out of a video file."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from . import pictures
from .files import InputError

WIDTH, HEIGHT = 320, 192
# In a frame, the view moves right and down by this many of the first frame's pixels, and narrows by this factor.
PAN_X, PAN_Y, ZOOM = 1.3, 0.6, 1.004
# The first frame shows the photograph reduced by this much, if it is large enough.
REDUCTION = 1.6
# The warp is a long Lanczos filter. A short one would blur, and so count sharpness as flicker.
LOBES = 8
# Flicker leaves out this many pixels at each side, which come into view or lack neighbours to interpolate from.
BORDER = 12

# Every video goes to and from RGB by these same conversions, so they cost an input and a result alike.
_SCALER = "scale=flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp"
_TO_YUV = f"{_SCALER}:out_color_matrix=bt709:out_range=tv,format=yuv420p"
_TO_RGB = f"{_SCALER}:in_color_matrix=bt709:in_range=tv,format=rgb24"
_TAGS = ("-colorspace", "bt709", "-color_range", "tv", "-chroma_sample_location", "center")


@dataclass(frozen=True)
class View:
    """What a frame shows: its top left corner in the photograph, and the photograph's pixels to one of its own."""

    left: float
    top: float
    scale: float


def camera_move(photograph: Image.Image, frames: int) -> list[View]:
    """Views that pan through the middle of the photograph while they zoom in."""
    room = min(photograph.width / (WIDTH + PAN_X * frames), photograph.height / (HEIGHT + PAN_Y * frames))
    first_scale = min(REDUCTION, 0.99 * room)
    views = []
    for frame in range(frames):
        scale = first_scale / ZOOM**frame
        middle_x = photograph.width / 2 + first_scale * PAN_X * (frame - frames / 2)
        middle_y = photograph.height / 2 + first_scale * PAN_Y * (frame - frames / 2)
        views.append(View(middle_x - scale * WIDTH / 2, middle_y - scale * HEIGHT / 2, scale))
    return views


def film(photograph: Image.Image, views: list[View]) -> Tensor:
    """The true frames, `[frame, 3, HEIGHT, WIDTH]`."""
    frames = []
    for view in views:
        box = view.left, view.top, view.left + view.scale * WIDTH, view.top + view.scale * HEIGHT
        frames.append(pictures.to_tensor(photograph.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS, box)))
    return torch.stack(frames)


def flicker(frames: Tensor, views: list[View]) -> float:
    """The RMS difference, in levels of 255, between each frame and the one before, warped by the true motion."""
    differences = []
    for frame in range(1, len(frames)):
        before, now = views[frame - 1], views[frame]
        zoom = now.scale / before.scale
        down = _resampling(HEIGHT, (now.top - before.top) / before.scale, zoom)
        across = _resampling(WIDTH, (now.left - before.left) / before.scale, zoom)
        differences.append(frames[frame] - down @ frames[frame - 1] @ across.T)
    return 255 * float(torch.stack(differences)[..., BORDER:-BORDER, BORDER:-BORDER].square().mean().sqrt())


def _resampling(length: int, start: float, step: float) -> Tensor:
    """A matrix that samples a row or a column from `start` on, every `step` pixels."""
    centres = torch.arange(length) + 0.5
    distance = centres - (start + step * centres)[:, None]
    taps = torch.sinc(distance) * torch.sinc(distance / LOBES) * (distance.abs() < LOBES)
    return taps / taps.sum(1, keepdim=True)


def encode(frames: Tensor, path: Path, crf: int) -> None:
    """Writes H.264 in 4:2:0. At a `crf` of 0 only the conversion loses anything."""
    samples = (frames * 255).round().byte().permute(0, 2, 3, 1).numpy().tobytes()
    source = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", "24", "-i", "-")
    # What libx264 writes depends on its number of threads.
    codec = ("-c:v", "libx264", "-crf", str(crf), "-threads", "1")
    _ffmpeg(*source, "-vf", _TO_YUV, *codec, *_TAGS, str(path), stdin=samples)


def decode(path: Path) -> Tensor:
    """The frames of a video from `encode`, or of what was rendered from one."""
    samples = _ffmpeg("-i", str(path), "-vf", _TO_RGB, "-fps_mode", "passthrough", "-f", "rawvideo", "-")
    return torch.frombuffer(bytearray(samples), dtype=torch.uint8).view(-1, HEIGHT, WIDTH, 3).permute(0, 3, 1, 2) / 255


def _ffmpeg(*arguments: str, stdin: bytes = b"") -> bytes:
    cure = "the video figures need ffmpeg 5.1 or later, with libx264, on the path"
    try:
        done = subprocess.run(["ffmpeg", "-v", "error", *arguments], input=stdin, capture_output=True)
    except OSError as error:
        raise InputError(f"cannot run ffmpeg: {error}; {cure}") from error
    if done.returncode:
        raise InputError(f"ffmpeg failed: {done.stderr.decode(errors='replace').strip()}; {cure}")
    return done.stdout
