"""The nodes against ComfyUI's documented layouts: an IMAGE is [B,H,W,C], and a MASK is [B,H,W] or [H,W], of float32."""

import importlib.util
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import velatura
from conftest import COMMAND
from PIL import Image

torch = pytest.importorskip("torch")
COMFYUI = Path(__file__).parents[3] / "comfyui"


class Cancelled(BaseException):
    """As ComfyUI's, this is no Exception."""


class VideoFromFile:
    def __init__(self, file):
        self.file = file

    def get_stream_source(self):
        return self.file

    def get_dimensions(self):
        return 48, 32

    def save_to(self, path):
        subprocess.run(["ffmpeg", "-v", "error", "-i", self.file, "-c", "copy", path], check=True)


@pytest.fixture
def comfy(monkeypatch, tmp_path):
    """Stands in for those of ComfyUI's modules that the nodes call, and lists the calls."""
    host = SimpleNamespace(calls=[], cancels_at=None, root=tmp_path)
    folders = {}

    def check():
        if host.calls[-1:] == [host.cancels_at]:
            raise Cancelled

    modules = {
        "comfy": {},
        "comfy.model_management": {
            "get_torch_device": lambda: torch.device("cuda", 0),
            "is_nvidia": lambda: True,
            "free_memory": lambda count, device: host.calls.append(("free", count >> 20, device.type)),
            "soft_empty_cache": lambda: host.calls.append("empty"),
            "throw_exception_if_processing_interrupted": check,
        },
        "comfy.utils": {"ProgressBar": lambda _: SimpleNamespace(update_absolute=lambda *at: host.calls.append(at))},
        "comfy_api.input_impl": {"VideoFromFile": VideoFromFile},
        "folder_paths": {
            "models_dir": str(tmp_path / "models"),
            "folder_names_and_paths": folders,
            "add_model_folder_path": lambda name, path: folders.setdefault(name, ([], set()))[0].append(path),
            "get_folder_paths": lambda name: folders[name][0],
            "get_temp_directory": lambda: str(tmp_path / "temp"),
        },
    }
    for name, items in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**items))
    return host


@pytest.fixture(scope="module")
def module():
    """Loads the folder as ComfyUI does."""
    spec = importlib.util.spec_from_file_location("custom", COMFYUI / "velatura_nodes/__init__.py")
    module = sys.modules["custom"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def node(module):
    """Calls the node for images as ComfyUI does, with every widget's default."""
    kind = module.NODE_CLASS_MAPPINGS["VelaturaRender"]
    inputs = kind.INPUT_TYPES()
    assert (inputs["required"]["image"], inputs["optional"]["mask"][0]) == (("IMAGE",), "MASK")
    # Saved workflows hold widgets by their place, so new ones come after all the required ones.
    assert list(inputs["required"])[-1] == "precision" and len(inputs["required"]) == 15
    assert list(inputs["optional"]) == ["mask", "upscale", "width", "height", "model_name"]
    assert inputs["required"]["seed"][1]["control_after_generate"] == "fixed"
    defaults = {name: entry[1]["default"] for name, entry in inputs["required"].items() if name != "image"}

    def call(image, shape=None, **given):
        with torch.inference_mode():
            outputs = getattr(kind(), kind.FUNCTION)(image=image, **(defaults | given))
        assert type(outputs) is tuple and len(outputs) == len(kind.RETURN_TYPES)
        assert (outputs[0].shape, outputs[0].dtype) == (shape or image.shape, image.dtype)
        return outputs[0]

    return call


@pytest.fixture
def batch(picture):
    scene = picture(32, 64)
    return torch.from_numpy(np.stack([scene[:, :48], scene[:, 2:50]])) / 255


def test_a_batch_is_pictures_or_a_sequence(node, batch):
    before, alone = batch.clone(), node(batch.permute(0, 3, 1, 2).contiguous().movedim(1, -1))
    assert torch.equal(alone, torch.stack([velatura.render(picture) for picture in batch]))
    linked, renderer = node(batch, sequence=True), velatura.Renderer()
    assert torch.equal(linked, torch.stack([renderer.render(picture, motion="estimate") for picture in batch]))
    assert [torch.equal(a, b) for a, b in zip(alone, linked, strict=True)] == [True, False]
    assert torch.equal(batch, before) and not torch.equal(alone, batch) and 0 <= alone.min() <= alone.max() <= 1


def test_a_batch_is_enlarged_by_a_factor_or_to_a_size(node, batch):
    doubled = node(batch, (2, 64, 96, 3), upscale=2.0, width=0, height=0)
    assert torch.equal(doubled, torch.stack([velatura.render(picture, upscale=2) for picture in batch]))
    assert torch.equal(doubled, node(batch, (2, 64, 96, 3), upscale=1.0, width=96, height=64))
    with pytest.raises(velatura.InputError, match="cannot become 96x0"):
        node(batch, width=96)


def test_masks_of_each_layout_keep_their_zeros(node, batch, caplog):
    left = torch.zeros(8, 12)
    left[:, :6] = 1

    def changed(mask):
        difference = (node(batch, mask=mask) != batch).any(-1).any(1)
        return [[bool(half.any()) for half in picture.split(24)] for picture in difference]

    assert changed(left) == changed(left[None]) == [[True, False]] * 2
    assert changed(torch.stack([left, 1 - left])) == [[True, False], [False, True]]
    # Load Image gives this for a picture without alpha.
    assert changed(torch.zeros(1, 64, 64)) == [[True, True]] * 2
    assert not caplog.text
    assert changed(torch.zeros(2, 32, 48)) == [[False, False]] * 2
    assert "the mask is all zeros" in caplog.text
    with pytest.raises(velatura.InputError, match="one for each of 2"):
        node(batch, mask=torch.ones(3, 8, 8))


def test_alpha_is_kept_and_channels_must_be_last(node, picture):
    rgba = torch.from_numpy(picture(channels=4))[None].half() / 255
    assert torch.equal(node(rgba, seed=2**64 - 1)[..., 3], rgba[..., 3])
    with pytest.raises(velatura.InputError, match="put channels last"):
        node(rgba.permute(0, 3, 1, 2))


def test_memory_is_asked_for_first_and_a_batch_stops_at_any_picture(node, batch, comfy):
    node(batch, intensity=0.0)
    assert comfy.calls == [("free", 512, "cuda"), "empty", (0, 2), (1, 2), (2, 2)]
    comfy.calls, comfy.cancels_at = [], (0, 2)
    with pytest.raises(Cancelled):
        node(batch, backend="cpu")
    assert comfy.calls == [(0, 2)]


def test_models_come_from_a_list_and_are_read_again_when_they_change(module, node, batch, comfy):
    kind, folder = module.NODE_CLASS_MAPPINGS["VelaturaRender"], comfy.root / "models/velatura"
    folder.mkdir(parents=True)
    subprocess.run([COMMAND, "model", "export", "built-in-1", "-o", folder / "own"], check=True, capture_output=True)
    (folder / "broken.model").write_text("no model")
    (folder / "notes.txt").touch()
    name = "own/manifest.json"
    assert kind.INPUT_TYPES()["optional"]["model_name"][0] == [
        "default",
        "built-in",
        "built-in-1",
        "broken.model",
        name,
    ]
    assert torch.equal(node(batch[:1], model_name=name), node(batch[:1], model="built-in-1", model_name="broken.model"))

    node(batch[:1], model_name=name, intensity=0.0)
    before = kind.IS_CHANGED(image=None, model="", model_name=name)
    assert before == kind.IS_CHANGED(model_name=name)
    (folder / name).write_text("{")
    assert before != kind.IS_CHANGED(model_name=name)
    with pytest.raises(velatura.ModelError, match="manifest.json"):
        node(batch, model_name=name)
    with pytest.raises(velatura.ModelError, match="not in models/velatura"):
        node(batch, model_name="../elsewhere.model")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="there is no ffmpeg")
def test_a_video_is_the_commands_and_can_be_cancelled(module, comfy, command, monkeypatch):
    def ffmpeg(arguments):
        return subprocess.run(["ffmpeg", "-v", "error", *arguments.split()], check=True, capture_output=True).stdout

    kind = module.NODE_CLASS_MAPPINGS["VelaturaRenderVideo"]
    inputs = kind.INPUT_TYPES()
    widgets = inputs["required"] | inputs["optional"]
    defaults = {name: entry[1]["default"] for name, entry in widgets.items() if name not in ("video", "mask")}
    ffmpeg("-f lavfi -i testsrc2=48x32:10:0.2 -f lavfi -i sine=d=0.2 in.mp4")
    Image.fromarray(np.uint8([[255, 255, 0, 0]] * 2)).save("mask.png")
    command("in.mp4 -o out.mp4 --upscale 2 --style 1 --mask mask.png")
    mask = torch.tensor([[[1.0, 1, 0, 0]] * 2])
    (result,) = kind().render(VideoFromFile("in.mp4"), **defaults | {"upscale": 2.0, "style": 1, "mask": mask})
    digests = [ffmpeg(f"-i {name} -f streamhash -") for name in (os.path.relpath(result.file), "out.mp4")]
    assert digests[0] == digests[1] and b",a," in digests[0]
    assert ("free", 513, "cuda") in comfy.calls and comfy.calls[-1] == (2, 2)

    whole = SimpleNamespace(get_backing_file=lambda: "in.mp4", get_dimensions=lambda: (48, 32))
    comfy.cancels_at = (1, 2)
    with pytest.raises(Cancelled):
        kind().render(whole, **defaults)
    assert list(Path("temp").resolve().iterdir()) == [Path(result.file)]
    monkeypatch.setenv("PATH", "")
    with pytest.raises(velatura.UnavailableError, match="needs ffmpeg"):
        kind().render(whole, **defaults)


def test_the_package_names_its_own_wheels_and_says_how_to_install_them(tmp_path):
    wheels = [tmp_path / f"velatura-1.2.3-cp310-abi3-{tag}.whl" for tag in ("manylinux_2_35_x86_64", "win_amd64")]
    for wheel in wheels:
        wheel.touch()
    pack = [sys.executable, COMFYUI / "pack.py", *wheels, "--publisher", 'a"b', "--repository", "there"]
    subprocess.run(pack, cwd=tmp_path, check=True)
    zipfile.ZipFile(tmp_path / "velatura-comfyui-1.2.3.zip").extractall(tmp_path)
    folder = tmp_path / "velatura_nodes"
    lines = [line.split(" ; ") for line in (folder / "requirements.txt").read_text().splitlines()]
    assert [(folder / path).exists() for path, _ in lines] == [True, True]
    assert lines[1][1] == "sys_platform == 'win32' and platform_machine == 'AMD64'"
    toml = pytest.importorskip("tomllib" if sys.version_info >= (3, 11) else "tomli")
    described = toml.loads((folder / "pyproject.toml").read_text())
    assert (described["project"]["version"], described["tool"]["comfy"]["PublisherId"]) == ("1.2.3", 'a"b')
    # Without the site's packages there is no wheel.
    bare = subprocess.run([sys.executable, "-S", "-c", "import velatura_nodes"], cwd=tmp_path, capture_output=True)
    assert b"-m pip install -r requirements.txt" in bare.stderr and bytes(folder) in bare.stderr
