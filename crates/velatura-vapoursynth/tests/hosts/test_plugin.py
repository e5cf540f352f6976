"""The plug-in in a real VapourSynth, against the command."""

import functools
import random
import re
import subprocess
import time
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import vapoursynth as vs

from clips import QUICK, core, frames, pan, planes, ycbcr
from conftest import Command

FLOAT = {"sample_type": vs.FLOAT, "bits_per_sample": 32}
GRADE = {"tone": 0, "structure": 0, "exposure": 0.2, "gain": [1, 0.8, 0.6]}
"""A look for comparing depths. The network's own edit moves by a code when its input moves by a ten-thousandth."""


def render(clip: vs.VideoNode, **arguments: Any) -> vs.VideoNode:
    return core.velatura.Render(clip, **(QUICK | arguments))


def write_y4m(clip: vs.VideoNode, name: str, tags: str = "C420mpeg2") -> None:
    header = f"YUV4MPEG2 W{clip.width} H{clip.height} F24:1 Ip A1:1 {tags}\n".encode()
    Path(name).write_bytes(header + b"".join(b"FRAME\n" + frame for frame in frames(clip)))


def read_y4m(name: str) -> list[bytes]:
    found = Path(name).read_bytes().split(b"FRAME\n")[1:]
    assert found
    return found


def vspipe(call: str, *options: str) -> list[bytes]:
    folder = str(Path(__file__).parent)
    script = (
        f"import sys\nsys.path.append({folder!r})\nfrom clips import *\ncore.num_threads = 4\n{call}.set_output()\n"
    )
    Path("script.vpy").write_text(script)
    subprocess.run(["vspipe", "-c", "y4m", *options, "script.vpy", "piped.y4m"], check=True)
    return read_y4m("piped.y4m")


def floats(clip: vs.VideoNode) -> list[float]:
    """Every sample, with black at 0 and white at 1."""
    return list(array("f", b"".join(frames(clip.resize.Point(format=clip.format.replace(**FLOAT).id)))))


@functools.cache
def graded(upscale: int) -> vs.VideoNode:
    return render(pan(2)[1].resize.Point(format=vs.RGBS), upscale=upscale, **GRADE)


def distance(a: vs.VideoNode, b: vs.VideoNode) -> float:
    """The mean difference, in codes of 8 bits."""
    differences = [abs(x - y) for x, y in zip(floats(a), floats(b), strict=True)]
    return 255 * sum(differences) / len(differences)


@pytest.fixture
def warnings() -> Iterator[list[str]]:
    seen: list[str] = []
    handle = core.add_log_handler(lambda level, text: seen.append(text) if level == vs.MESSAGE_TYPE_WARNING else None)
    yield seen
    core.remove_log_handler(handle)


def test_vspipe_gives_the_commands_frames_whole_and_in_part(command: Command) -> None:
    write_y4m(ycbcr(pan(9)), "in.y4m")
    command("in.y4m", "whole.y4m")
    call = "core.velatura.Render(ycbcr(pan(9)), warm_up=2, **QUICK)"
    whole = vspipe(call)
    assert whole == read_y4m("whole.y4m") != read_y4m("in.y4m")
    command("in.y4m", "part.y4m", warm_up=2, **{"from": 7 / 24})
    assert vspipe(call, "--start", "7", "--requests", "1") == read_y4m("part.y4m")


def test_requests_that_overtake_each_other_change_nothing() -> None:
    def dawdle(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        time.sleep(0.01 * (n % 3 == 0))
        return f

    source = ycbcr(pan(5))
    core.num_threads = 4
    result = render(core.std.ModifyFrame(source, source, dawdle), warm_up=0)
    assert [planes(frame) for frame in result.frames(prefetch=4)] == frames(render(source))


def test_a_storm_of_requests_gets_its_own_frames() -> None:
    source = pan(200, 8, 8)
    core.num_threads = 8
    result = render(source, enabled=False, warm_up=3)
    result.std.SetVideoCache(mode=0)
    numbers = random.Random(1).choices(range(len(source)), k=400)
    expected = frames(source)
    for burst in range(0, len(numbers), 8):
        requests = [(n, result.get_frame_async(n)) for n in numbers[burst : burst + 8]]
        assert all(planes(request.result()) == expected[n] for n, request in requests)


def test_any_order_from_many_threads_looks_like_the_whole() -> None:
    source = ycbcr(pan(13))
    core.num_threads = 2
    whole = frames(render(source))

    def error(clip: vs.VideoNode, numbers: list[int]) -> int:
        requests = [clip.get_frame_async(n) for n in numbers]
        pairs = [(planes(request.result()), whole[n]) for n, request in zip(numbers, requests, strict=True)]
        return sum(abs(a - b) for pair in pairs for a, b in zip(*pair, strict=True))

    numbers = [12, 0, 11]
    assert error(render(source, warm_up=8), numbers) < error(render(source, motion="none"), numbers) / 4


@pytest.mark.parametrize(
    ("format", "properties", "tags", "flags"),
    [
        (vs.YUV444P16, {"_Matrix": 1}, "C444p16", {"matrix": "bt709"}),
        (vs.YUV420P8, {"_ChromaLocation": 1}, "C420jpeg XCOLORRANGE=FULL", {}),
        (vs.YUV422P10, {"_Matrix": 9, "_Transfer": 16}, "C422p10", {"curve": "pq"}),
        (vs.YUV422P10, {"_Matrix": 2, "_Transfer": 18}, "C422p10", {"curve": "hlg"}),
        (vs.GRAY8, {}, "Cmono XCOLORRANGE=LIMITED", {}),
    ],
)
def test_colour_follows_the_frames_properties(
    command: Command, format: int, properties: dict[str, int], tags: str, flags: dict[str, str]
) -> None:
    levels = "full" if "FULL" in tags else "limited"
    source = pan(1).resize.Bicubic(format=format, matrix=6, range_s=levels).std.SetFrameProps(Own=7, **properties)
    write_y4m(source, "in.y4m", tags)
    command("in.y4m", "out.y4m", **flags)
    result = render(source)
    assert frames(result) == read_y4m("out.y4m")
    assert dict(result.get_frame(0).props) == dict(source.get_frame(0).props)


def test_the_properties_may_change_within_a_clip() -> None:
    first = ycbcr(pan(1))
    second = first.std.SetFrameProps(_Matrix=9)
    both = frames(render(first + second))
    assert both == frames(render(second, matrix="bt601")) + frames(render(second)) and both[0] != both[1]


@pytest.mark.parametrize(
    ("format", "upscale"),
    [(vs.RGB24, 1), (vs.RGB30, 2), (vs.RGB48, 1), (vs.RGBH, 1), (vs.YUV444PH, 1), (vs.YUV444PS, 1), (vs.YUV444PS, 2)],
)
def test_every_depth_gives_the_same_picture(format: int, upscale: int) -> None:
    is_rgb = core.get_video_format(format).color_family == vs.RGB
    source = pan(2)[1].resize.Point(format=format, matrix=0 if is_rgb else 1)
    assert distance(render(source, upscale=upscale, **GRADE).resize.Point(format=vs.RGBS), graded(upscale)) < 0.5
    assert distance(graded(1), pan(2)[1]) > 5
    assert frames(render(source, enabled=False)) == frames(source)


def test_floats_may_be_subsampled_grey_or_hdr() -> None:
    hdr = pan(1).resize.Point(format=vs.RGB48).std.SetFrameProps(_Transfer=16)
    for whole in (ycbcr(pan(1), vs.YUV420P16), ycbcr(pan(1), vs.GRAY16), hdr):
        source = whole.resize.Point(format=whole.format.replace(**FLOAT).id)
        expected = render(whole)
        assert distance(render(source), expected) < distance(expected, whole) / 4
    bright = pan(1).resize.Point(format=vs.RGBS).std.Expr("x 8 *").std.SetFrameProps(_Transfer=8)
    assert max(floats(render(bright))) > 4


def test_controls_and_presets_are_the_commands(command: Command, warnings: list[str]) -> None:
    source = ycbcr(pan(2))
    write_y4m(source, "in.y4m")
    Path("look.toml").write_text("style = 1\nintensity = 0.2\nupscale = 3\nlossless = true\n")
    look = {"preset": "look.toml", "intensity": 0.7, "upscale": 1.5, "scale": 0.75, "passes": 2, "transfer": "oklab"}
    command("in.y4m", "out.y4m", gain="1,0.9,0.8", advance_seed="true", motion="still", **look)
    result = render(source, gain=[1, 0.9, 0.8], advance_seed=True, motion="still", paper_white=2, **look)
    assert frames(result) == read_y4m("out.y4m")
    assert "velatura.Render: look.toml: lossless is for files, and is not used here" in warnings
    assert "velatura.Render: paper_white has no effect: the source is not HDR" in warnings


def test_an_enlarged_frame_keeps_its_colours_shape_and_alpha() -> None:
    source = ycbcr(pan(1)).std.RemoveFrameProps("_Matrix").std.SetFrameProps(_SARNum=8, _SARDen=9)
    source = source.std.ClipToProp(core.std.BlankClip(source, format=vs.GRAY8, color=77), "_Alpha")
    properties = render(source, size=[64, 24]).get_frame(0).props
    assert [properties[key] for key in ("_Matrix", "_SARNum", "_SARDen")] == [6, 4, 9]
    assert planes(properties["_Alpha"]) == bytes([77]) * 64 * 24
    rounded = render(source, upscale=1.1)
    assert (rounded.get_frame(0).width, rounded.height) == (36, 26)


@pytest.mark.parametrize(("format", "white"), [(vs.GRAY8, 255), (vs.GRAY10, 1023), (vs.GRAYH, 1), (vs.RGBS, [1] * 3)])
def test_a_mask_of_any_size_and_depth(format: int, white: object) -> None:
    source = pan(2)
    one = core.std.BlankClip(width=4, height=2, format=format, color=white, length=1)
    mask = core.std.StackHorizontal([one, core.std.BlankClip(one)])
    # The mask's one frame serves for the second too.
    result = render(source, mask=mask, motion="none", **GRADE)[1]
    assert frames(result.std.Crop(left=16)) == frames(source[1].std.Crop(left=16))
    assert distance(result.std.Crop(right=16), graded(1).resize.Point(format=vs.RGB24).std.Crop(right=16)) < 0.5


def test_vectors_point_to_the_previous_frame_and_a_cut_drops_history() -> None:
    source = pan(2)

    def along(x: float, clip: vs.VideoNode = source, **arguments: Any) -> vs.VideoNode:
        return render(clip, vectors=core.std.BlankClip(source, format=vs.RGBS, color=[x, 0, 0]), **arguments)

    right, estimated = along(1), render(source)
    assert distance(right, estimated) < distance(along(-1), estimated) / 2
    assert frames(along(-2, motion_scale=[-0.5, 1])) == frames(right)
    cut = source[0] + source[1].std.SetFrameProps(_SceneChangePrev=1)
    assert frames(along(1, cut))[1] == frames(render(source[1]))[0] != frames(right)[1]


def test_bad_input_is_told_its_cure() -> None:
    source = ycbcr(pan(2))
    for clip, arguments, message in [
        (source, {"upscale": 5}, "upscale is 5: give a factor from 1 to 4"),
        (source, {"size": [33, 24]}, "give 34x24"),
        (source, {"style": 7}, "style is 7: use 0, 1, 2"),
        (source, {"gain": [1, 1]}, "give 3 numbers"),
        (source, {"tone": float("nan")}, "tone is NaN"),
        (source, {"model": "absent"}, "no such model"),
        (source, {"preset": "absent.toml"}, "absent.toml"),
        (source, {"motion": "blender"}, "give a motion pass as vectors"),
        (source, {"mask": source}, "give grey or RGB"),
        (source, {"vectors": source}, "must be RGBS or RGBH"),
        (source, {"vectors": core.std.BlankClip(format=vs.RGBS, length=1)}, "one for each of 2"),
        (core.std.BlankClip(source, format=vs.GRAY32), {}, "8 to 16 bits"),
        (core.std.Splice([source, pan(1)], mismatch=True), {}, "changes its size or format"),
        (source.std.SetFrameProps(_Matrix=14), {}, "_Matrix is 14"),
        (source.std.SetFrameProps(_Transfer=8), {}, "linear light"),
        (source.std.SetFieldBased(2), {"upscale": 2}, "deinterlace"),
        (source.std.ClipToProp(source, "_Alpha"), {"upscale": 2}, "_Alpha must be grey"),
    ]:
        with pytest.raises(vs.Error, match=f"velatura.Render: .*{re.escape(message)}"):
            render(clip, **arguments).get_frame(0)


def test_frames_beyond_a_failed_one_are_still_served() -> None:
    def fail(n: int, f: vs.VideoFrame) -> vs.VideoFrame:
        if n == 1:
            raise ValueError("damaged")
        return f

    source = ycbcr(pan(12))
    core.num_threads = 2
    result = render(core.std.ModifyFrame(source, source, fail), warm_up=1)
    with pytest.raises(vs.Error, match="damaged"):
        result.get_frame(1)
    assert planes(result.get_frame(11)) == frames(render(source[10:]))[1]
