"""The node against ComfyUI's documented layouts: an IMAGE is [B,H,W,C], and a MASK is [B,H,W] or [H,W], of float32."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest
import velatura

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def node():
    """Loads and calls it as ComfyUI does, with every widget's default."""
    spec = importlib.util.spec_from_file_location(
        "nodes", Path(__file__).parents[3] / "comfyui/velatura_nodes/__init__.py"
    )
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    kind = module.NODE_CLASS_MAPPINGS["VelaturaRender"]
    inputs = kind.INPUT_TYPES()
    assert (inputs["required"]["image"], inputs["optional"]["mask"][0]) == (("IMAGE",), "MASK")
    # Saved workflows hold widgets by their place, so new ones come after all the required ones.
    assert list(inputs["required"])[-1] == "precision" and len(inputs["required"]) == 15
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


def test_masks_of_each_layout_keep_their_zeros(node, batch):
    left = torch.zeros(8, 12)
    left[:, :6] = 1

    def changed(mask):
        difference = (node(batch, mask=mask) != batch).any(-1).any(1)
        return [[bool(half.any()) for half in picture.split(24)] for picture in difference]

    assert changed(left) == changed(left[None]) == [[True, False]] * 2
    assert changed(torch.stack([left, 1 - left])) == [[True, False], [False, True]]
    assert changed(torch.zeros(2, 32, 48)) == [[False, False]] * 2
    # Load Image gives this for a picture without alpha.
    assert changed(torch.zeros(1, 64, 64)) == [[True, True]] * 2
    with pytest.raises(velatura.InputError, match="one for each of 2"):
        node(batch, mask=torch.ones(3, 8, 8))


def test_alpha_is_kept_and_channels_must_be_last(node, picture):
    rgba = torch.from_numpy(picture(channels=4))[None].half() / 255
    assert torch.equal(node(rgba, seed=2**64 - 1)[..., 3], rgba[..., 3])
    with pytest.raises(velatura.InputError, match="put channels last"):
        node(rgba.permute(0, 3, 1, 2))
