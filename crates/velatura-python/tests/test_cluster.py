"""A Ray cluster on loopback, with two workers that each have a make-believe GPU, against one process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import COMMAND
from PIL import Image

# Ray reads this as it is imported, and then listens on loopback alone.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
ray = pytest.importorskip("ray")

# The command as the workers see it. It logs its GPU, and waits until two workers are busy. The share that takes the
# file `kill` has its worker killed, and cannot end before that, since the killer holds its output open.
WRAPPER = """#!/bin/bash
if [ "$2" = --share ] && [ -n "$CUDA_VISIBLE_DEVICES" ]; then
    echo "$CUDA_VISIBLE_DEVICES" >> gpus
    until [ "$(wc -l < gpus)" -ge 2 ] || [ $SECONDS -gt 60 ]; do sleep 0.1; done
    if [ "$(wc -l < gpus)" -ge 3 ] && mv kill killed 2>/dev/null; then
        (sleep "$(cat killed)"; kill -KILL $PPID) &
    fi
fi
exec "$REAL_VELATURA" "$@"
"""


@pytest.fixture(scope="module")
def cluster():
    """Runs `velatura-cluster`, and gives its status, its files and its notes."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        wrapper = Path(home, "velatura")
        wrapper.write_text(WRAPPER)
        wrapper.chmod(0o755)
        # Without this file, Ray asks the clouds' metadata addresses where it runs, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        variables = {
            "HOME": home,
            "VELATURA": wrapper,
            "REAL_VELATURA": shutil.which(COMMAND),
            "RAY_USAGE_STATS_ENABLED": 0,
        }
        for name, value in variables.items():
            patch.setenv(name, str(value))
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        started = ray.init(
            "local", num_cpus=2, num_gpus=2, include_dashboard=False, object_store_memory=80 << 20, _temp_dir=home
        )

        def run(arguments):
            program = Path(sys.executable).with_name("velatura-cluster")
            line = [program, "--json", "--address", started.address_info["gcs_address"], *arguments.split()]
            ended = subprocess.run(line, capture_output=True, text=True, timeout=600)
            return ended.returncode, json.loads(ended.stdout or "{}").get("files"), ended.stderr

        yield run
        ray.shutdown()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def tool(line):
    return subprocess.run(line.split(), check=True, capture_output=True).stdout


def test_a_folder_gives_the_files_of_one_process(cluster, command, picture):
    Path("in/deeper").mkdir(parents=True)
    for seed, name in enumerate(["a.png", "b c.jpg", "-é$(x).png", "deeper/d.webp", os.fsdecode(b"\xff.png")]):
        Image.fromarray(picture(seed=seed)).save(f"in/{name}")
    command("in -r -o one --style 1 --backend cpu")
    Path("in/broken.png").write_text("no picture")
    Path("kill").write_text("0.1")
    status, files, _ = cluster("in -r -o many --style 1 --backend cpu --batch 2")
    assert contents("many") == contents("one") and len(contents("one")) == 5
    assert (status, [file["input"] for file in files if file["status"] != "done"]) == (1, ["in/broken.png"])
    gpus = Path("gpus").read_text().split()
    assert len(gpus) == 4 and set(gpus) == {"0", "1"}

    status, files, _ = cluster("in/a.png -o many")
    assert status == 1 and "already exists" in files[0]["error"] and contents("many") == contents("one")
    status, _, notes = cluster("in -o many --intensty 1")
    assert status == 2 and "--intensty" in notes


def test_a_video_has_every_frame_and_timestamp_when_a_worker_is_killed(cluster, command):
    sources = "-f lavfi -i testsrc2=s=160x96:r=15:d=6 -f lavfi -i sine=d=6"
    tool(f"ffmpeg -v error {sources} -vf select='lt(t,3)+not(mod(n,3))' -fps_mode vfr -g 25 -c:a aac in.mp4")
    options = "in.mp4 --stand-in --lossless"
    command(f"{options} -o one.mp4")
    Path("kill").write_text("0.4")
    status, files, notes = cluster(f"{options} -o many.mp4 --segment 1.6")
    assert (status, [file["frames"] for file in files]) == (0, [60]), notes
    assert len(Path("gpus").read_text().split()) == 5
    assert sorted(path.name for path in Path().iterdir()) == ["gpus", "in.mp4", "killed", "many.mp4", "one.mp4"]
    for track in ("v -show_entries frame=pts_time", "a -show_entries packet=pts_time,size"):
        times = [tool(f"ffprobe -v error -of json -select_streams {track} {name}") for name in ("many.mp4", "in.mp4")]
        many, source = ([item["pts_time"] for item in next(iter(json.loads(text).values()))] for text in times)
        assert many == source
    one, many = (tool(f"ffmpeg -v error -i {name}.mp4 -fps_mode passthrough -f rawvideo -") for name in ("one", "many"))
    assert max(abs(a - b) for a, b in zip(one, many, strict=True)) <= 1
