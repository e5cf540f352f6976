"""`render_file`, against the command."""

import subprocess
from pathlib import Path

import pytest
import velatura
from PIL import Image


@pytest.fixture
def photos(command, picture):
    Path("in").mkdir()
    for seed, name in enumerate(["a.png", "b.jpg", "c.webp"]):
        Image.fromarray(picture(seed=seed)).save(f"in/{name}")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_folder_gives_the_commands_files_with_a_preset_and_keywords(command, photos):
    command("--style 1 --intensity 0.3 --upscale 2 --save-preset look.toml")
    command("in -o theirs --style 1 --intensity 0.7 --gain 1,0.9,1 --size 60x36 --backend cpu")
    counts = []
    files = velatura.render_file(
        Path("in"),
        "ours",
        model=velatura.Model("built-in-1"),
        preset="look.toml",
        progress=lambda *count: counts.append(count),
        intensity=0.7,
        gain=(1, 0.9, 1),
        size=(60, 36),
        backend="cpu",
    )
    assert contents("ours") == contents("theirs")
    assert [(file["status"], file["width"]) for file in files] == [("done", 60)] * 3
    assert counts == [(count, 3, "files") for count in range(4)]


def test_a_failure_is_raised_after_the_other_files_and_names_no_flag(photos):
    Path("in/bad.png").write_text("no picture")
    with pytest.raises(velatura.FileError, match=r"bad\.png: is not") as raised:
        velatura.render_file("in", "out")
    assert [file["status"] for file in raised.value.files] == ["done", "done", "failed", "done"]
    with pytest.raises(velatura.FileError, match="pass `overwrite`"):
        velatura.render_file("in/a.png", "out")
    assert velatura.render_file(["in/a.png"], "out", resume=True)[0]["status"] == "skipped"
    with pytest.warns(UserWarning, match="`from` has no effect"):
        velatura.render_file("in/a.png", "out", overwrite=True, from_=1)
    with pytest.raises(TypeError, match="did you mean intensity"):
        velatura.render_file("in", "other", intensty=1)
    with pytest.raises(velatura.InputError, match="from 1 to 16"):
        velatura.render_file("in", "other", passes=100)
    with pytest.raises(velatura.ModelError):
        velatura.render_file("in", "other", model="nowhere")


def test_a_video_that_is_stopped_is_resumed(command):
    source = "-f lavfi -i testsrc2=s=48x32:r=25:d=8"
    subprocess.run(f"ffmpeg -v error {source} -c:v ffv1 in.mkv".split(), check=True)

    def stop(count, total, unit):
        assert (total, unit) == (200, "frames")
        if count == 5:
            raise KeyboardInterrupt

    settings = {"lossless": True, "motion": "none", "backend": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        velatura.render_file("in.mkv", "out.mkv", progress=stop, **settings)
    assert not Path("out.mkv").exists()
    with pytest.raises(velatura.FileError, match="what differs is `precision`"):
        velatura.render_file("in.mkv", "out.mkv", resume=True, precision="exact", **settings)
    (file,) = velatura.render_file("in.mkv", "out.mkv", resume=True, **settings)
    assert 0 < file["frames"] <= 195
    count = "ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 out.mkv"
    assert int(subprocess.run(count.split(), check=True, capture_output=True).stdout) == 200
