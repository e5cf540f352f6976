"""The command as a user runs it, for a few steps, and the files that earlier releases of it wrote."""

import zlib

import pytest
import torch
from safetensors.torch import save_file

from velatura_training import filters, pictures, records, start, texture
from velatura_training.__main__ import main
from velatura_training.atlas import Atlas
from velatura_training.batches import Batches
from velatura_training.command import Command
from velatura_training.graph import BUILT_IN_1, CODE_ROLES
from velatura_training.loss import Loss
from velatura_training.scalar import nearest_code
from velatura_training.soap import Soap
from velatura_training.tempering import MOST, tempered
from velatura_training.twin import Twin


@pytest.fixture
def folder(tmp_path, courtyard):
    for name, picture in (("photos", courtyard), ("before", filters.blur(courtyard, 1.0))):
        (tmp_path / name).mkdir()
        pictures.to_image(picture[0, :, 100:220, 100:200]).save(tmp_path / name / "a b.PNG")
    return tmp_path


def train(folder, *flags, output="out"):
    quick = ["--seconds", "0.5", "--batch", "2", "--crop", "32"]
    main(["train", str(folder / "photos"), "-o", str(folder / output), *quick, *map(str, flags)])


def thin_vgg(path):
    """VGG16's layers with eight random channels each."""
    stored = {}
    for layer in (layer for layers, _, _ in texture.LEVELS for layer in layers):
        stored[f"features.{layer}.weight"] = 0.2 * torch.randn(8, 8 if layer else 3, 3, 3)
        stored[f"features.{layer}.bias"] = torch.zeros(8)
    save_file(stored, path)
    return path


def test_stages_hand_on_their_weights_and_end_in_a_model_that_the_engine_loads(folder, program):
    train(folder, "--stages", "sharpen", output="first")
    assert not (folder / "first/weights.zlib").exists()
    train(folder, "--start", folder / "first/weights.pt", "--vgg", thin_vgg(folder / "vgg"))
    first, last = (torch.load(folder / name / "checkpoint.pt")["weights"]["values"] for name in ("first", "out"))
    assert 0 < (last - first).norm() < 0.2 * first.norm()
    matrices = [part for (_, role), part in start.fresh().graph.parts(last).items() if role in CODE_ROLES]
    assert all(torch.equal(matrix, nearest_code(matrix)) for matrix in matrices)
    Command(program, str(folder / "out/trained.model")).run("render", folder / "photos", "-o", folder / "rendered")


def test_the_first_models_weights_open_whole_and_can_be_tuned_on_pairs(folder, built_in_1):
    original = records.read_packed(built_in_1)
    records.write_packed(original, folder / "again.zlib")
    assert zlib.decompress((folder / "again.zlib").read_bytes()) == zlib.decompress(built_in_1.read_bytes())
    train(folder, "--before", folder / "before", "--start", built_in_1)
    tuned = records.read_packed(folder / "out/weights.zlib")
    assert 0 < (tuned.values - original.values).norm() < 0.01 * original.values.norm()


def first_checkpoint(weights, progress):
    """As release 0.1.0 wrote it: these keys, and these sizes."""
    size, tiles = 321_084, 253
    soap = {"count": torch.tensor(900.0), "mean": torch.zeros(size), "square": torch.ones(size)}
    soap |= {"covariances": torch.zeros(2, tiles, 32, 32), "bases": torch.eye(32).repeat(2, tiles, 1, 1)}
    stored = {"values": weights.values, "free": weights.free, "rounds_filter": torch.ones(1)}
    return {"weights": stored, "soap": soap, "progress": progress}


def test_the_first_releases_checkpoint_is_resumed_and_never_overwritten(folder, built_in_1):
    original = records.read_packed(built_in_1)
    (folder / "out").mkdir()
    torch.save(first_checkpoint(original, 0.7), folder / "out/checkpoint.pt")
    with pytest.raises(SystemExit, match="add --resume"):
        train(folder)
    train(folder, "--resume")
    assert torch.load(folder / "out/checkpoint.pt")["soap"]["count"] > 900
    resumed, first = records.read_packed(folder / "out/weights.zlib"), (folder / "out/weights.zlib").read_bytes()
    assert resumed.graph == BUILT_IN_1
    assert (resumed.values - original.values).norm() < 0.02 * original.values.norm()

    train(folder, "--resume", "--seed", 1)
    assert (folder / "out/weights.zlib").read_bytes() == first
    (folder / "out/checkpoint.pt").write_text("damaged")
    with pytest.raises(SystemExit, match="damaged"):
        train(folder, "--resume")


def test_training_stops_when_gradients_keep_overflowing(folder, built_in_1, monkeypatch):
    monkeypatch.setattr("velatura_training.train.MOST_OVERFLOWS", 3)
    broken = records.read_packed(built_in_1)
    broken.parts()[30, "deep_scale"].fill_(torch.inf)
    torch.save({"weights": broken.state_dict()}, folder / "broken.pt")
    with pytest.raises(SystemExit, match="keep overflowing, and 3 steps were lost"):
        train(folder, "--before", folder / "before", "--start", folder / "broken.pt", "--seconds", 1000)
    assert not (folder / "out/checkpoint.pt").exists()


def test_bad_input_is_named(folder):
    for flags, message in (
        (["--crop", 48], "multiple of 32"),
        (["--crop", 128], "too small"),
        (["--before", folder], "cannot read .*a b.PNG"),
        (["--start", folder / "photos/a b.PNG"], "give a weights.zlib"),
        (["--fonts", folder], "holds no .ttf"),
        (["--vgg", folder / "photos/a b.PNG"], "cannot read VGG16"),
    ):
        with pytest.raises(SystemExit, match=message):
            train(folder, *flags)


def test_steps_lower_the_loss(folder):
    batches = Batches(Atlas(pictures.listing(folder / "photos"), folder / "before", [], 32), 2, 32)
    batch, weights = next(batches.frames(natural=True)), start.fresh()
    # The first step alone would have the wanted picture as its history.
    batch.trust.zero_()
    loss, soap, errors = Loss(Twin(weights), batches.layout, None, batch), Soap(weights), []
    for _ in range(12):
        values = loss.twin.halves().requires_grad_()
        total, error = loss(values, batch)
        soap.step(weights, torch.autograd.grad(total, values)[0], torch.tensor(2e-3))
        errors.append(error)
    assert errors[-1] < 0.97 * errors[0]


def test_only_a_gradient_that_is_far_longer_than_the_others_is_shortened():
    activations = torch.randn(9, 4, 4, 8, requires_grad=True)
    lengths = torch.tensor([1, 1, 1, 0.5, 0, 50, 1, 2, 1])
    result = tempered(activations)
    (gradient,) = torch.autograd.grad(result, activations, lengths.view(-1, 1, 1, 1).expand_as(result))
    assert torch.equal(result, activations)
    assert gradient[:, 0, 0, 0].tolist() == pytest.approx([1, 1, 1, 0.5, 0, MOST, 1, 2, 1])
