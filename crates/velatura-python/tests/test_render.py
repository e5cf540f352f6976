import multiprocessing
import pickle
import sys
import threading
import typing

import numpy as np
import pytest
import velatura
from numpy.testing import assert_array_equal
from PIL import Image

FLAGS = "--style 1 --intensity 0.8 --tone 0.7 --structure 1.5 --auto-mask --skin 0.4 --seed 7 --zones 0,.1,0,-.1,0"
CONTROLS = {"style": 1, "intensity": 0.8, "tone": 0.7, "structure": 1.5, "auto_mask": True, "skin": 0.4, "seed": 7}


def test_arrays_and_images_give_the_commands_bytes(command, picture):
    source, mask = picture(channels=4), picture(5, 7, seed=2)
    Image.fromarray(source).save("in.png")
    Image.fromarray(mask).save("mask.png")
    command(f"in.png -o out.png --precision exact --mask mask.png --mask-blend max --scale 0.5 {FLAGS}")
    options = CONTROLS | {"zones": (0, 0.1, 0, -0.1, 0), "mask_blend": "max", "scale": 0.5, "precision": "exact"}
    expected = np.asarray(Image.open("out.png"))
    assert not np.array_equal(expected, source)
    assert_array_equal(velatura.render(source, mask=mask, **options), expected, strict=True)
    result = velatura.render(Image.open("in.png"), mask=Image.open("mask.png"), **options)
    assert (result.mode, result.tobytes()) == ("RGBA", expected.tobytes())


@pytest.mark.parametrize(
    ("mode", "becomes"), [("L", "L"), ("LA", "LA"), ("I;16", "I;16"), ("P", "RGB"), ("key", "RGBA")]
)
def test_pillows_other_modes_give_the_commands_bytes(command, picture, mode, becomes):
    image = Image.fromarray(picture(channels=4))
    if mode == "I;16":
        image = Image.fromarray(picture()[..., 0].astype(np.uint16) * 251)
    elif mode in ("P", "key"):
        image = image.convert("RGB").quantize(64)
    else:
        image = image.convert(mode)
    image.save("in.png", dpi=(300, 300), **({"transparency": 3} if mode == "key" else {}))
    command("in.png -o out.png")
    result = velatura.render(Image.open("in.png"))
    assert result.mode == becomes and round(result.info["dpi"][0]) == 300
    assert_array_equal(np.asarray(result), np.asarray(Image.open("out.png")))


@pytest.mark.parametrize(
    ("flags", "settings"), [("--upscale 1.5", {"upscale": 1.5}), ("--size 83x24", {"size": [83, 24]})]
)
@pytest.mark.parametrize("mode", ["RGBA", "L"])
def test_an_upscaled_image_has_the_commands_bytes_and_density(command, picture, flags, settings, mode):
    Image.fromarray(picture(channels=4)).convert(mode).save("in.png", dpi=(100, 100))
    command(f"in.png -o out.png {flags}")
    result, expected = velatura.render(Image.open("in.png"), **settings), Image.open("out.png")
    assert (result.mode, result.size, result.tobytes()) == (mode, expected.size, expected.tobytes())
    assert result.info["dpi"] == pytest.approx(expected.info["dpi"], abs=0.05)


def test_an_upscaling_renderer_follows_each_frames_size_and_refuses_others(picture):
    renderer = velatura.Renderer(upscale=2.5)
    assert renderer.output_size(5, 3) == (13, 8)
    for source in (picture(), picture(), picture(9, 7)):
        assert renderer.render(source, motion="estimate").shape[1::-1] == renderer.output_size(*source.shape[1::-1])
    with pytest.raises(velatura.InputError, match="this frame is 18x23"):
        renderer.render(source, out=source)
    for settings, why in [
        ({"upscale": 5}, "from 1 to 4"),
        ({"size": (39, 24)}, "from 40x24 to 160x96"),
        ({"size": 80}, "size cannot be 80"),
        ({"size": (80, 48), "upscale": 2}, "give one of them"),
    ]:
        with pytest.raises(velatura.InputError, match=why):
            velatura.render(picture(), **settings)


def test_any_layout_gives_the_same_pixels(picture):
    source = picture()
    expected, padded = velatura.render(source), np.zeros((30, 50, 3), np.uint8)
    padded[3:27, 5:45] = source
    flipped = source[::-1, :, ::-1].copy()
    for view in (padded[3:27, 5:45], np.asfortranarray(source), flipped[::-1, :, ::-1]):
        assert_array_equal(velatura.render(view), expected)
    inside = padded[3:27, 5:45]
    assert velatura.render(inside, out=inside) is inside
    assert_array_equal(inside, expected)
    assert padded.sum() == expected.sum()
    for dtype, white in [(">u2", 65535), ("f2", 1), ("f8", 1)]:
        result = velatura.render((source / 255 * white).astype(dtype))
        assert result.dtype.name == np.dtype(dtype).name
        assert np.abs(result.astype(float) / white * 255 - expected).mean() < 1


def test_a_mask_of_booleans_leaves_the_rest_alone(picture):
    source = picture()
    result = velatura.render(source, mask=np.array([[True, False]]))
    assert_array_equal(result[:, 20:], source[:, 20:])
    assert not np.array_equal(result[:, :20], source[:, :20])


def test_a_sequence_with_a_cut_gives_the_commands_frames(command, picture):
    scene = picture(32, 64)
    frames = [scene[:, 2 * n : 2 * n + 48] for n in range(3)] + [picture(32, 48, seed=9)]
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(f"in_{number}.png")
    command("in_#.png -o out_#.png --motion estimate")
    with velatura.Renderer() as renderer:
        assert renderer.selection is None
        results = [renderer.render(frame, motion="estimate") for frame in frames]
        assert renderer.selection.precision in ("exact", "fast")
    for number, result in enumerate(results):
        assert_array_equal(result, np.asarray(Image.open(f"out_{number}.png")))
    assert [np.array_equal(results[n], velatura.render(frames[n])) for n in (2, 3)] == [False, True]


def test_vectors_are_scaled_and_a_reset_or_a_new_size_drops_history(picture):
    source, renderer = picture(), velatura.Renderer()
    first = renderer.render(source, motion="still")
    moved = renderer.render(source, motion=np.full((24, 40, 2), (2.0, -1.0)))
    assert_array_equal(renderer.render(source, motion="still", reset=True), first)
    assert_array_equal(renderer.render(source, motion=np.ones((24, 40, 2), "f2"), motion_scale=(2, -1)), moved)
    assert not np.array_equal(moved, first)
    assert renderer.render(source[:1, :1], motion="still").shape == (1, 1, 3)
    assert_array_equal(renderer.render(source, motion="still"), first)


def test_every_option_of_the_stubs_is_known(picture):
    renderer = velatura.Renderer()
    for name in typing.get_type_hints(velatura.Options):
        with pytest.raises(velatura.InputError, match=name):
            renderer.render(picture(), **{name: "nonsense"})
    with pytest.raises(TypeError, match="intensty"):
        renderer.render(picture(), intensty=1)


RGB = np.zeros((8, 8, 3), np.uint8)


@pytest.mark.parametrize(
    ("image", "options", "error", "words"),
    [
        ("photo.png", {}, velatura.InputError, "is a str"),
        (np.zeros((3, 8, 8), "f4"), {}, ValueError, "put channels last"),
        (RGB[None], {}, ValueError, "one picture at a time"),
        (RGB[:0], {}, ValueError, "is empty"),
        (RGB.astype(int), {}, ValueError, "holds int64"),
        (RGB, {"tone": float("nan")}, ValueError, "tone is NaN"),
        (RGB, {"seed": -1}, ValueError, "seed cannot be -1"),
        (RGB, {"style": 3}, ValueError, "use 0, 1, 2"),
        (RGB, {"backend": "metal"}, ValueError, "is no back end"),
        (RGB, {"motion": "still"}, ValueError, "use a velatura.Renderer"),
        (RGB, {"out": np.zeros((8, 9, 3), "u1")}, ValueError, "9x8"),
        (RGB, {"out": np.asfortranarray(RGB)}, ValueError, "contiguous"),
        (RGB, {"out": np.frombuffer(bytes(192), "u1").reshape(8, 8, 3)}, ValueError, "read-only"),
        (RGB, {"model": "nowhere"}, velatura.ModelError, "no such model"),
        (RGB, {"backend": "cuda", "device": 99}, velatura.UnavailableError, ""),
        (np.zeros((1, 20000, 3), "u1"), {}, velatura.TooLargeError, "20000"),
    ],
)
def test_bad_input_is_an_exception_that_says_why(image, options, error, words):
    with pytest.raises(error, match=words or None) as raised:
        velatura.render(image, **options)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert str(copy) == str(raised.value)
    assert error is not velatura.TooLargeError or 0 < copy.scale < 1


def test_another_thread_runs_during_a_frame(picture):
    source, out, go, seen = picture(), np.zeros((24, 40, 3), np.uint8), threading.Event(), []
    renderer, interval = velatura.Renderer(backend="cpu"), sys.getswitchinterval()
    watcher = threading.Thread(target=lambda: go.wait() and seen.append(out.any()))
    watcher.start()
    # With no forced switches, the watcher can see an unwritten output only if the call lets go of the GIL.
    sys.setswitchinterval(1000)
    try:
        go.set()
        renderer.render(source, out=out)
    finally:
        sys.setswitchinterval(interval)
    watcher.join()
    assert seen == [False] and out.any()


def on_cpu(source):
    return velatura.render(source, backend="cpu")


@pytest.mark.skipif(sys.platform != "linux", reason="fork is for Linux")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_renders_too(picture):
    expected = on_cpu(picture())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(on_cpu, [picture()]).get(timeout=120), expected)
