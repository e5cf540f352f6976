"""Velatura in mpv. Installing again replaces this file: settings belong in preset.toml, beside it."""

from pathlib import Path

import vapoursynth as vs

core = vs.core
folder = Path(__file__).parent
# mpv defines these two.
source: vs.VideoNode = globals()["video_in"]
is_split: bool = globals().get("user_data") == "split"

# VapourSynth may have loaded a copy by itself, and would refuse a second.
if not hasattr(core, "velatura"):
    for library in folder.glob("*velatura_vapoursynth.*"):
        core.std.LoadPlugin(str(library))

# mpv asks for two frames at a time, and the filter keeps a result for each thread. It numbers frames from 0 after every
# seek, so there are none before them to warm up with.
core.num_threads = 2
result = core.velatura.Render(source, preset=str(folder / "preset.toml"), warm_up=0)

if is_split:
    if (source.width, source.height) != (result.width, result.height):
        source = core.resize.Bicubic(source, result.width, result.height)
    # A multiple of 4 suits every subsampling.
    left = result.width // 8 * 4
    halves = [core.std.Crop(source, right=result.width - left), core.std.Crop(result, left=left)]
    result = core.std.CopyFrameProps(core.std.StackHorizontal(halves), result)

result.set_output()
