"""The command as a user runs it, for a few steps, and the parts of training that must be exact."""

import pytest
import torch

from velatura_training import filters, frame, loss, pictures, records, start, wiring
from velatura_training.__main__ import main
from velatura_training.clips import Clips
from velatura_training.command import Command
from velatura_training.scalar import nearest_code, window_exp
from velatura_training.train import Recipe, Trainer
from velatura_training.twin import Twin
from velatura_training.weights import CODE_ROLES, parts

CPU = torch.device("cpu")


@pytest.fixture
def folder(tmp_path, courtyard):
    for name, picture in (("photos", courtyard), ("before", filters.blur(courtyard, 1.0))):
        (tmp_path / name).mkdir()
        pictures.to_image(picture[0, :, 100:220, 100:200]).save(tmp_path / name / "a b.PNG")
    return tmp_path


def train(folder, *flags):
    quick = ["--seconds", "1", "--batch", "2", "--crop", "32"]
    main(["train", str(folder / "photos"), "-o", str(folder / "out"), *quick, *map(str, flags)])


def test_a_run_ends_in_codes_that_the_engine_loads(folder, program):
    train(folder)
    values = torch.load(folder / "out/checkpoint.pt")["weights"]["values"]
    assert all(torch.equal(part, nearest_code(part)) for key, part in parts(values).items() if key[1] in CODE_ROLES)
    Command(program, str(folder / "out/trained.model")).run("render", folder / "photos", "-o", folder / "rendered")


def test_fine_tuning_on_pairs_stays_near_its_start(folder, built_in):
    train(folder, "--before", folder / "before", "--start", built_in)
    tuned, original = (records.read_packed(path).values for path in (folder / "out/weights.zlib", built_in))
    assert 0 < (tuned - original).norm() < 0.01 * original.norm()


def test_a_checkpoint_is_resumed_and_never_overwritten(folder):
    train(folder)
    first = (folder / "out/weights.zlib").read_bytes()
    with pytest.raises(SystemExit, match="add --resume"):
        train(folder)
    train(folder, "--resume", "--seed", 1)
    assert (folder / "out/weights.zlib").read_bytes() == first
    (folder / "out/checkpoint.pt").write_text("damaged")
    with pytest.raises(SystemExit, match="damaged"):
        train(folder, "--resume")


def test_bad_input_is_named(folder):
    for flags, message in (
        (["--crop", 40], "multiple of 16"),
        (["--crop", 128], "too small"),
        (["--before", folder], "cannot read .*a b.PNG"),
        (["--start", folder / "photos/a b.PNG"], "give a weights.zlib"),
    ):
        with pytest.raises(SystemExit, match=message):
            train(folder, *flags)


def test_steps_lower_the_loss(folder):
    atlas = pictures.Atlas(pictures.listing(folder / "photos"), None, 56, CPU)
    trainer, batch = Trainer(start.fresh(), atlas, Recipe(1, 2, 0), False), Clips(atlas, 2).next()
    losses = []
    for _ in range(40):
        values = trainer.twin.halves().requires_grad_()
        losses.append(loss.measure(trainer.twin, values, batch)[0])
        trainer.soap.step(trainer.weights, torch.autograd.grad(losses[-1], values)[0], torch.tensor(2e-3))
        trainer.soap.refresh()
    assert losses[-1] < 0.95 * losses[0]


def test_sound_history_lines_up_with_the_next_frame(folder):
    clips = Clips(pictures.Atlas(pictures.listing(folder / "photos"), None, 56, CPU), 64)
    first = clips.next()
    clips.remember(first.target, first.target)
    second = clips.next()
    moved, unmoved = (((x - second.target).abs() * second.sound).sum() for x in (second.history, first.target))
    assert moved < 0.4 * unmoved


def test_the_first_filter_adds_up_to_exactly_one(built_in):
    weights = start.fresh()
    parts(weights.values)[0, "prior"].normal_(0, 2)
    wiring.settle_filter(weights)
    for settled in (weights, records.read_packed(built_in)):
        e = window_exp(parts(Twin(settled).halves())[0, "prior"][0])
        assert torch.equal(nearest_code(e / e.sum(1, keepdim=True)).sum(1), torch.ones(64))


@pytest.mark.parametrize("setting", [-10.0, -0.5, 0.0, 0.3, 1.0, 30.0])
def test_auto_mask_changes_nothing(setting, built_in, courtyard):
    twin, colour, control = Twin(records.read_packed(built_in)), courtyard[..., :32, :32], torch.tensor(setting)
    off, on = (twin(frame.lanes(colour, colour, control, control, torch.tensor(auto))) for auto in (False, True))
    assert torch.equal(off, on)
