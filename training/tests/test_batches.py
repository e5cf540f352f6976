"""The damage that training draws, against the real thing, and the motion of its clips."""

import itertools
import random

import pytest
import torch

from velatura_training import controls, degrade, frame, h264, held_out, jpeg, metrics, pictures, ycbcr
from velatura_training.atlas import Atlas
from velatura_training.batches import Batches


@pytest.fixture
def truth(courtyard):
    return pictures.to_image(courtyard[0, :, 32:288, 32:288])


def test_jpeg_does_what_pillow_does(truth):
    picture, real = pictures.to_tensor(truth)[None], held_out.damaged([truth], "jpeg")
    found = jpeg.compress(picture, torch.full((1, 1, 1, 1), 30.0), torch.tensor(True))
    assert metrics.psnr(found, real) > metrics.psnr(real, picture) + 10


@pytest.mark.parametrize(("task", "factor_draw"), [("x2", 0.5), ("x4", 0.8)])
def test_plain_reduction_and_enlargement_are_those_of_the_benchmark(truth, task, factor_draw):
    draws = torch.full((1, degrade.DRAWS), 0.7)
    draws[:, degrade.FACTOR_DRAW] = factor_draw
    damage = degrade.Damage(draws, 256)
    found = damage.enlarge(damage.compress(damage.capture(pictures.to_tensor(truth)[None])))
    assert metrics.psnr(found, held_out.damaged([truth], task)) > 48


def test_history_lines_up_with_the_next_frame(truth, tmp_path):
    truth.save(tmp_path / "a.png")
    batches = Batches(Atlas([tmp_path / "a.png"], None, [], 32), 24, 32)
    for run in itertools.islice(batches.runs(natural=True), 4):
        clips = run.target[:, batches.layout.clips]
        before, after = clips[:-1].flatten(0, 1), clips[1:].flatten(0, 1)
        fetched, on_screen = frame.fetch(before, run.motion[1:].flatten(0, 1))
        moved, unmoved = (((x - after).abs() * on_screen).sum() for x in (fetched, before))
        assert moved < 0.75 * unmoved


def test_a_subject_is_held_out_whole(tmp_path):
    paths = [tmp_path / f"{subject}-0{take}.jpg" for subject in "abcdefghijk" for take in (1, 2)]
    assert [path.name for path in pictures.split(paths)[1]] == ["j-01.jpg", "j-02.jpg"]


def test_only_a_natural_stream_asks_for_texture(truth, tmp_path):
    truth.save(tmp_path / "a.png")
    batches = Batches(Atlas([tmp_path / "a.png"], None, [], 32), 4, 32)
    faithful, natural = (next(batches.runs(natural)).structure for natural in (False, True))
    assert faithful.max() == controls.FAITHFUL < natural.max()


@pytest.mark.parametrize("size", [2, 3, 19, 48])
def test_each_held_clip_has_a_copy_among_the_stills(truth, tmp_path, size):
    truth.save(tmp_path / "a.png")
    batches = Batches(Atlas([tmp_path / "a.png"], None, [], 32), size, 32)
    clips, held = batches.layout.clips, batches.layout.held
    for run in itertools.islice(batches.runs(natural=True), 2):
        for x in (run.colour, run.noise, run.tone, run.structure, run.auto):
            copies = x[:, : clips.start].flip(1)[:, held]
            assert torch.equal(x[:, clips][:, held], copies)
            assert torch.equal(copies[0], copies[-1])


def test_a_held_clip_gets_its_history_as_it_was_or_upside_down(truth, tmp_path):
    truth.save(tmp_path / "a.png")
    batches = Batches(Atlas([tmp_path / "a.png"], None, [], 32), 20, 32)
    run, last = next(batches.runs(natural=True)), torch.rand(2, 3, 32, 32)
    for index, second in ((0, last[1].flip(1, 2)), (1, last[1])):
        history, on_screen = frame.fetch(last, run.motion[index, batches.layout.held])
        assert on_screen.all()
        assert torch.allclose(history, torch.stack([last[0], second]), atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_chroma_comes_back_from_the_encoder_in_its_place(seed, monkeypatch):
    random.seed(seed)
    monkeypatch.setattr(random, "triangular", lambda *_: 1)
    ramp = torch.linspace(0.1, 0.9, 32).expand(32, 32)
    clips = torch.stack([ramp, 1 - ramp, ramp.T]).expand(2, 1, 3, 32, 32)
    encoder = h264.Encoder()
    error = (encoder.finish(encoder.start(clips), clips) - clips)[..., 4:-4, 4:-4]
    # Half a pixel of shift would be over 2 levels.
    assert 255 * error.mean((0, 1, 3, 4)).abs().max() < 0.5


def test_a_video_loses_the_fine_chroma_of_an_edit_and_nothing_else():
    stripes = (torch.arange(16) % 2 * 2 - 1.0).expand(1, 1, 16, 16)
    chroma = ycbcr.join(0 * stripes, stripes.repeat(1, 2, 1, 1), ycbcr.REC_709)
    kept = stripes + torch.tensor([0.1, 0.2, 0.7]).view(3, 1, 1)
    assert (frame.lost_in_video(kept + chroma) - chroma)[..., 4:-4].abs().max() < 1e-5
