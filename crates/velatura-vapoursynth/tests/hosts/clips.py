"""Clips for the tests, and for the scripts that they give to vspipe."""

import ctypes
import os
import random

import vapoursynth as vs

core = vs.core
QUICK = {"model": "built-in-1", "backend": "cpu", "precision": "fast"}
"""These are the command's flags too. On one machine, fast precision always gives the same bytes."""

if not hasattr(core, "velatura"):
    core.std.LoadPlugin(os.environ["VELATURA_PLUGIN"])


def pan(length: int = 8, width: int = 32, height: int = 24) -> vs.VideoNode:
    """RGB24: coloured blobs that move left by a pixel a frame."""
    noise = random.Random(1)
    blank = core.std.BlankClip(width=(width + length) // 4 + 1, height=height // 4, format=vs.RGB24, length=1)
    frame = blank.get_frame(0).copy()
    for plane in range(3):
        count = frame.get_stride(plane) * frame.height
        ctypes.memmove(frame.get_write_ptr(plane), bytes(noise.randrange(30, 220) for _ in range(count)), count)
    scene = core.std.ModifyFrame(blank, blank, lambda n, f: frame).resize.Bilinear(blank.width * 4, height)
    return core.std.Splice([core.std.CropAbs(scene, width, height, left=n) for n in range(length)])


def ycbcr(clip: vs.VideoNode, format: int = vs.YUV420P8, matrix: int = 6) -> vs.VideoNode:
    return clip.resize.Bicubic(format=format, matrix=matrix)


def planes(frame: vs.VideoFrame) -> bytes:
    return b"".join(bytes(frame[plane]) for plane in range(frame.format.num_planes))


def frames(clip: vs.VideoNode) -> list[bytes]:
    """Asks for one after another."""
    return [planes(clip.get_frame(n)) for n in range(len(clip))]
